#include "widgets/warmstart/plan_tree.h"

#include <ranges>

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>

#include "widgets/common/text.h"

namespace ckptscope::ui {
namespace {

using Filter = PlanTreeModel::Filter;

class RowDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return {QStyledItemDelegate::sizeHint(option, index).width(), option.fontMetrics.height() + 7};
  }

 protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    option->state.setFlag(QStyle::State_HasFocus, false);  // The whole row is what is selected.
  }
};

}  // namespace

// The model has tallied every scope, so each row is judged at a glance.
class PlanTree::Sieve : public QSortFilterProxyModel {
 public:
  explicit Sieve(PlanTreeModel* model) : QSortFilterProxyModel(model), m_model(*model) {
    setSourceModel(model);
  }

  Filter filter() const { return m_filter; }
  void setFilter(Filter filter) {
    m_filter = filter;
    invalidateRowsFilter();
  }

 protected:
  bool filterAcceptsRow(int row, const QModelIndex& parent) const override {
    return m_model.passes(PlanTreeModel::nodeAt(m_model.index(row, 0, parent)), m_filter);
  }

 private:
  const PlanTreeModel& m_model;
  Filter m_filter = Filter::All;
};

PlanTree::PlanTree(bool isTarget, QWidget* parent)
    : QTreeView(parent), m_model(new PlanTreeModel(isTarget, this)), m_sieve(new Sieve(m_model)) {
  setAccessibleName(isTarget ? tr("Target variables") : tr("Source variables"));
  setModel(m_sieve);
  setItemDelegate(new RowDelegate(this));
  setUniformRowHeights(true);
  setAlternatingRowColors(true);
  setAllColumnsShowFocus(true);
  setTextElideMode(Qt::ElideMiddle);
  setIndentation(fontMetrics().height());
  setIconSize(QSize(1, 1) * fontMetrics().height());
  setDragDropMode(isTarget ? DropOnly : DragOnly);
  setDragDropOverwriteMode(true);  // Onto rows, not between them.
  setAutoExpandDelay(700);
  setContextMenuPolicy(Qt::CustomContextMenu);
  header()->setSectionsMovable(false);
  connect(m_model, &PlanTreeModel::statesChanged, this, &PlanTree::showStates);
  connect(m_sieve, &QAbstractItemModel::modelReset, this, &PlanTree::expandScopes);
  connect(m_sieve, &QAbstractItemModel::modelReset, this, &PlanTree::fitColumns);
  connect(header(), &QHeaderView::sectionResized, this, [this] {
    m_hasColumnWidths |= header()->underMouse() && QGuiApplication::mouseButtons() != Qt::NoButton;
  });
}

void PlanTree::setFilter(Filter filter) {
  m_sieve->setFilter(filter);
  expandScopes();
}

NodeId PlanTree::selectedNode() const {
  return PlanTreeModel::nodeAt(m_sieve->mapToSource(selectionModel()->selectedRows().value(0)));
}

std::string PlanTree::selectedPath() const {
  return m_model->outline() != nullptr ? m_model->outline()->tree.PathOf(selectedNode())
                                       : std::string();
}

QModelIndex PlanTree::indexOf(std::string_view path) const {
  const Outline* outline = m_model->outline();
  const std::optional<NodeId> node = outline != nullptr ? outline->tree.Find(path) : std::nullopt;
  return m_sieve->mapFromSource(m_model->indexOf(node.value_or(NameTree::kRoot)));
}

void PlanTree::select(std::string_view path) {
  const QModelIndex index = indexOf(path);
  if (!index.isValid()) return;
  setCurrentIndex(index);
  scrollTo(index);
}

void PlanTree::reveal(const std::vector<size_t>& items) {
  constexpr int kMostRevealed = 40;
  for (const size_t item : items | std::views::take(kMostRevealed) | std::views::reverse)
    scrollTo(m_sieve->mapFromSource(m_model->indexOf(m_model->outline()->nodeOf(item))));
}

bool PlanTree::event(QEvent* event) {
  const bool isCopy = event->type() == QEvent::ShortcutOverride &&
                      static_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy);
  if (isCopy) event->accept();
  return isCopy || QTreeView::event(event);
}

void PlanTree::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::Copy)) {
    QGuiApplication::clipboard()->setText(clipboardText(selectedPath()));
    return;
  }
  // The box is in the first column, wherever the row was clicked.
  if (event->key() == Qt::Key_Space) setCurrentIndex(currentIndex().siblingAtColumn(0));
  QTreeView::keyPressEvent(event);
}

void PlanTree::paintEvent(QPaintEvent* event) {
  QTreeView::paintEvent(event);
  if (m_sieve->rowCount() > 0) return;
  QPainter painter(viewport());
  painter.setPen(palette().color(QPalette::PlaceholderText));
  painter.drawText(
      viewport()->rect(), Qt::AlignCenter,
      m_model->outline() != nullptr ? tr("No variable is of that kind.") : tr("Nothing is open."));
}

void PlanTree::resizeEvent(QResizeEvent* event) {
  QTreeView::resizeEvent(event);
  fitColumns();
}

void PlanTree::fitColumns() {
  constexpr int kSample = 500;
  if (m_hasColumnWidths || m_model->outline() == nullptr) return;
  const int letter = fontMetrics().averageCharWidth();
  int shape = 8 * letter;
  for (const Item& item : m_model->outline()->side->items() | std::views::take(kSample))
    shape = std::clamp(fontMetrics().horizontalAdvance(shapeText(item.shape)) + (2 * letter), shape,
                       16 * letter);
  const int state = m_model->isTarget() ? viewport()->width() * 3 / 8 : 11 * letter;
  setColumnWidth(0, viewport()->width() - shape - state);
  setColumnWidth(1, shape);
  setColumnWidth(2, state);
}

void PlanTree::showStates() {
  if (m_sieve->filter() != Filter::All) setFilter(m_sieve->filter());
  viewport()->update();
}

// Level by level, for as long as the rows stay few enough to take in. Slots stay folded away.
void PlanTree::expandScopes() {
  constexpr qsizetype kMostRows = 60;
  qsizetype rows = m_sieve->rowCount();
  for (QModelIndexList level = {QModelIndex()}; !level.isEmpty() && rows <= kMostRows;) {
    QModelIndexList scopes;
    for (const QModelIndex& parent : std::as_const(level)) {
      for (int row = 0; row < m_sieve->rowCount(parent); ++row) {
        const QModelIndex child = m_sieve->index(row, 0, parent);
        if (m_model->outline()->itemOf(PlanTreeModel::nodeAt(m_sieve->mapToSource(child))))
          continue;
        scopes << child;
        rows += m_sieve->rowCount(child);
      }
    }
    if (rows > kMostRows && scopes.size() > 1) break;
    for (const QModelIndex& scope : std::as_const(scopes)) expand(scope);
    level = scopes;
  }
}

}  // namespace ckptscope::ui
