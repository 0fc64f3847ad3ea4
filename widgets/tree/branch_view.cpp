#include "widgets/tree/branch_view.h"

#include <cmath>
#include <ranges>

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {
namespace {

class RowDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return {QStyledItemDelegate::sizeHint(option, index).width(), option.fontMetrics.height() + 7};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    QStyleOptionViewItem plain = option;
    plain.state.setFlag(QStyle::State_HasFocus, false);  // No focus frame: selection is by row.
    QStyledItemDelegate::paint(painter, plain, index);
    QRectF bar = option.rect.adjusted(2, 3, -2, -3);
    bar.setLeft(bar.right() - (bar.width() * index.data(BranchView::kBarRole).toDouble()));
    QColor color = option.state.testFlag(QStyle::State_Selected)
                       ? option.palette.color(QPalette::HighlightedText)
                       : Colors(option.palette).data;
    color.setAlphaF(0.28F);
    painter->fillRect(bar, color);
  }
};

}  // namespace

// The model already has totals for every scope, so a row is filtered without visiting its children.
class BranchView::FilterProxy : public QSortFilterProxyModel {
 public:
  explicit FilterProxy(BranchModel* model) : QSortFilterProxyModel(model), m_model(*model) {
    setSourceModel(model);
    connect(model, &QAbstractItemModel::modelAboutToBeReset, this, [this] { setMatches({}); });
  }

  bool hasMatches() const { return !m_matches.empty(); }

  void setMatches(std::vector<bool> matches) {
    m_matches = std::move(matches);
    updateStates();
  }

  void updateStates() {
    m_sortKeys.clear();
    findShown();
  }

  void sort(int column, Qt::SortOrder order) override {
    m_sortKeys.clear();
    QSortFilterProxyModel::sort(column, order);
  }

 protected:
  bool filterAcceptsRow(int row, const QModelIndex& parent) const override {
    const NodeId node = BranchModel::nodeAt(m_model.index(row, 0, parent));
    return hasMatches() ? m_shown[node] : m_model.passes(node);
  }
  bool lessThan(const QModelIndex& left, const QModelIndex& right) const override {
    return left.column() == 0 ? left.row() < right.row() : sortKeyOf(left) < sortKeyOf(right);
  }

 private:
  // Check both conditions for each row: a scope may hold one row that matches and another that
  // passes, but no row that does both.
  void findShown() {
    m_shown.assign(m_matches.size(), false);
    for (auto node = static_cast<NodeId>(m_matches.size()); node-- > 0;) {
      if (m_shown[node] || (m_matches[node] && m_model.passes(node)))
        m_shown[node] = m_shown[m_model.branches()->tree.node(node).parent] = true;
    }
  }

  // Sorting compares each row dozens of times, so cache the keys.
  double sortKeyOf(const QModelIndex& index) const {
    if (m_sortKeys.empty()) m_sortKeys.resize(m_model.branches()->tree.size(), NAN);
    double& key = m_sortKeys[BranchModel::nodeAt(index)];
    if (std::isnan(key)) key = index.data(BranchModel::kSortRole).toDouble();
    return key;
  }

  const BranchModel& m_model;
  std::vector<bool> m_matches;
  std::vector<bool> m_shown;
  mutable std::vector<double> m_sortKeys;
};

BranchView::BranchView(BranchModel* model, const QString& name, QWidget* parent)
    : QTreeView(parent),
      m_model(model),
      m_proxy(new FilterProxy(model)),
      m_withoutTree(tr("Nothing is open.")) {
  model->setParent(this);
  setAccessibleName(name);
  setModel(m_proxy);
  setItemDelegate(new RowDelegate(this));
  setUniformRowHeights(true);
  setAlternatingRowColors(true);
  setAllColumnsShowFocus(true);
  setTextElideMode(Qt::ElideMiddle);
  setIndentation(fontMetrics().height());
  setIconSize(QSize(1, 1) * fontMetrics().height());
  header()->setSectionsMovable(false);
  header()->setStretchLastSection(false);
  header()->setSectionResizeMode(0, QHeaderView::Stretch);
  connect(m_model, &BranchModel::statesChanged, this, &BranchView::showStates);

  connect(this, &QTreeView::collapsed, this,
          [this](const QModelIndex& row) { m_collapsed.insert(nodeOf(row)); });
  connect(this, &QTreeView::expanded, this,
          [this](const QModelIndex& row) { m_collapsed.remove(nodeOf(row)); });
  connect(m_proxy, &QAbstractItemModel::modelReset, this, &BranchView::showNewTree);
}

void BranchView::setMatches(std::vector<bool> matches) {
  if (matches.empty() && !m_proxy->hasMatches()) return;
  m_proxy->setMatches(std::move(matches));
  m_collapsed.clear();
  showStates();
}

NodeId BranchView::selectedNode() const {
  return nodeOf(selectionModel()->selectedRows().value(0));
}

std::string BranchView::selectedPath() const {
  return branches() ? branches()->tree.PathOf(selectedNode()) : std::string();
}

QModelIndex BranchView::indexOf(std::string_view path) const {
  const std::optional<NodeId> node =
      branches() && !path.empty() ? branches()->tree.Find(path) : std::nullopt;
  return indexOf(node.value_or(NameTree::kRoot));
}

QModelIndex BranchView::indexOf(NodeId node) const {
  return m_proxy->mapFromSource(m_model->indexOf(node));
}

NodeId BranchView::nodeOf(const QModelIndex& index) const {
  return BranchModel::nodeAt(m_proxy->mapToSource(index));
}

void BranchView::select(std::string_view path) {
  const std::string wanted(path);
  const QModelIndex index = indexOf(wanted);
  selectionModel()->setCurrentIndex(
      index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
  scrollTo(index);
  m_wanted = wanted;
}

void BranchView::reveal(const std::vector<size_t>& items) {
  constexpr int kMostRevealed = 40;
  for (const size_t item : items | std::views::take(kMostRevealed) | std::views::reverse)
    scrollTo(indexOf(branches()->nodeOf(item)));
}

void BranchView::setColumnLetters(const QList<int>& letters) {
  for (int i = 0; i < letters.size(); ++i)
    setColumnWidth(i + 1, letters[i] * fontMetrics().averageCharWidth());
}

void BranchView::setEmptyTexts(const QString& withoutTree, const QString& withoutMatches) {
  m_withoutTree = withoutTree;
  m_withoutMatches = withoutMatches;
}

bool BranchView::event(QEvent* event) {
  return claimCopyShortcut(*event) || QTreeView::event(event);
}

void BranchView::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::Copy)) {
    QGuiApplication::clipboard()->setText(clipboardText(selectedPath()));
  } else if (event->key() == Qt::Key_Escape) {
    select({});
  } else {
    // The check box is in the first column, whichever cell was clicked.
    if (event->key() == Qt::Key_Space) setCurrentIndex(currentIndex().siblingAtColumn(0));
    QTreeView::keyPressEvent(event);
  }
}

void BranchView::paintEvent(QPaintEvent* event) {
  QTreeView::paintEvent(event);
  if (m_proxy->rowCount() > 0) return;
  QPainter painter(viewport());
  painter.setPen(palette().color(QPalette::PlaceholderText));
  const QString why = m_proxy->hasMatches() ? tr("Nothing matches.") : m_withoutMatches;
  painter.drawText(viewport()->rect(), Qt::AlignCenter, branches() ? why : m_withoutTree);
}

void BranchView::selectionChanged(const QItemSelection& selected,
                                  const QItemSelection& deselected) {
  QTreeView::selectionChanged(selected, deselected);
  m_wanted = selectedPath();
  Q_EMIT nodeSelected();
}

void BranchView::showNewTree() {
  m_collapsed.clear();
  expandScopes();
  select(m_wanted);
  Q_EMIT nodeSelected();
}

void BranchView::showStates() {
  const NodeId before = selectedNode();
  m_proxy->updateStates();
  const bool wasFiltered =
      std::exchange(m_wasFiltered, m_model->isFiltered() || m_proxy->hasMatches());
  if (wasFiltered || m_wasFiltered || m_proxy->sortColumn() > 0) m_proxy->invalidate();
  if (wasFiltered || m_wasFiltered) expandScopes();
  // Qt removes a hidden row from the selection without emitting a signal.
  if (selectedNode() != before) Q_EMIT nodeSelected();
  if (!selectionModel()->hasSelection() && indexOf(m_wanted).isValid()) select(m_wanted);
  viewport()->update();
}

// Expands scopes level by level while the number of rows stays small. Slots stay collapsed.
void BranchView::expandScopes() {
  constexpr qsizetype kMostRows = 60;
  qsizetype rows = m_proxy->rowCount();
  for (QModelIndexList level = {QModelIndex()}; !level.isEmpty() && rows <= kMostRows;) {
    QModelIndexList scopes;
    for (const QModelIndex& parent : std::as_const(level)) {
      for (int row = 0; row < m_proxy->rowCount(parent); ++row) {
        const QModelIndex child = m_proxy->index(row, 0, parent);
        const NodeId node = nodeOf(child);
        if (branches()->itemOf(node) || m_collapsed.contains(node)) continue;
        scopes << child;
        rows += m_proxy->rowCount(child);
      }
    }
    if (rows > kMostRows && scopes.size() > 1) break;
    for (const QModelIndex& scope : std::as_const(scopes)) expand(scope);
    level = scopes;
  }
}

}  // namespace ckptscope::ui
