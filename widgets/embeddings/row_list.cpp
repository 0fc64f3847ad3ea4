#include "widgets/embeddings/row_list.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScrollBar>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {

// Grows as the user scrolls, since a view keeps something for every row that it knows of.
class RowListModel : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void setRows(RowTablePtr table, RowList::Order order) {
    beginResetModel();
    m_table = std::move(table);
    m_order = std::move(order);
    m_fetched = nextFetched(0);
    endResetModel();
  }

  const RowTablePtr& table() const { return m_table; }
  const RowList::Order& order() const { return m_order; }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : m_fetched;
  }
  int columnCount(const QModelIndex& parent) const override {
    return m_table && !parent.isValid() ? static_cast<int>(m_table->columns.size()) : 0;
  }
  void grow() {
    if (m_fetched == std::ssize(*m_order)) return;
    beginInsertRows({}, m_fetched, nextFetched(m_fetched) - 1);
    m_fetched = nextFetched(m_fetched);
    endInsertRows();
  }

  QVariant data(const QModelIndex& index, int role) const override {
    if (!index.isValid()) return {};
    const auto text = [&](Precision precision) {
      return displayText(
          m_table->TextOf((*m_order)[index.row()], m_table->columns[index.column()], precision));
    };
    if (role == Qt::DisplayRole) return text(Precision::kRounded);
    if (role == Qt::UserRole) return text(Precision::kExact);
    if (role == Qt::ToolTipRole) return toolTipOf({text(Precision::kExact)});
    return role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role)
                                         : QVariant();
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount({})) return {};
    const RowColumn& column = m_table->columns[section];
    if (role == Qt::TextAlignmentRole)
      return static_cast<int>(Qt::AlignVCenter |
                              (column.has_numbers() ? Qt::AlignRight : Qt::AlignLeft));
    return role == Qt::DisplayRole ? displayText(column.title) : QVariant();
  }

 private:
  int nextFetched(int fetched) const {
    constexpr int64_t kRowsAtOnce = 500;
    return static_cast<int>(
        std::min(std::ssize(*m_order),
                 fetched + std::clamp<int64_t>(fetched, kRowsAtOnce, 100 * kRowsAtOnce)));
  }

  RowTablePtr m_table;
  RowList::Order m_order = std::make_shared<const std::vector<int64_t>>();
  int m_fetched = 0;
};

RowList::RowList(JobRunner& runner, QWidget* parent)
    : QTreeView(parent), m_job(runner), m_model(new RowListModel(this)) {
  setAccessibleName(tr("Rows"));
  setModel(m_model);
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setHorizontalScrollMode(ScrollPerItem);
  setSelectionMode(ExtendedSelection);
  header()->setSectionsClickable(true);
  header()->setSortIndicatorShown(true);
  header()->setResizeContentsPrecision(40);
  connect(verticalScrollBar(), &QScrollBar::valueChanged, this, [this](int value) {
    if (value > 0 && value == verticalScrollBar()->maximum()) m_model->grow();
  });
  connect(header(), &QHeaderView::sortIndicatorChanged, this, &RowList::sortRows);
  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
          &RowList::currentRowsChanged);
}

void RowList::listRows(const RowSelection& selection) {
  const bool isNew = std::exchange(m_selection, selection).table != selection.table;
  if (isNew) m_model->setRows(selection.table, std::make_shared<const std::vector<int64_t>>());
  if (const RowTablePtr& table = selection.table; isNew && table) {
    const QSignalBlocker notByUser(header());
    const RowColumn* drift = table->set->is_pair() ? table->Find("l2") : nullptr;
    header()->setSortIndicator(drift != nullptr ? static_cast<int>(table->IndexOf(*drift)) : 0,
                               drift != nullptr ? Qt::DescendingOrder : Qt::AscendingOrder);
  }
  sortRows();
}

const RowList::Order& RowList::order() const { return m_model->order(); }

std::vector<int64_t> RowList::currentRows() const {
  std::vector<int64_t> rows;
  for (const QItemSelectionRange& range : selectionModel()->selection()) {
    for (int row = range.top(); row <= range.bottom(); ++row) rows.push_back((*order())[row]);
  }
  return rows;
}

void RowList::sortRows() {
  m_job.stop();
  const size_t column = header()->sortIndicatorSection();
  if (!m_selection.table || column >= m_selection.table->columns.size()) return;
  m_job.start(
      [selection = m_selection, column,
       descending = header()->sortIndicatorOrder() == Qt::DescendingOrder](const Work& work) {
        const RowTable& table = *selection.table;
        return std::make_shared<const std::vector<int64_t>>(
            SortRows(table, *selection.mask, table.columns[column], descending, work));
      },
      [this](Order sorted) {
        m_model->setRows(m_selection.table, std::move(sorted));
        for (int section = 0; section < header()->count(); ++section) {
          const int wanted =
              std::max(sizeHintForColumn(section), header()->sectionSizeHint(section));
          setColumnWidth(section, std::min(wanted + 4, 11 * fontMetrics().height()));
        }
        Q_EMIT listed();
      });
}

// A click in a column that is partly hidden must not cut the ids off at the left.
void RowList::scrollTo(const QModelIndex& index, ScrollHint hint) {
  const int across = horizontalScrollBar()->value();
  QTreeView::scrollTo(index, hint);
  horizontalScrollBar()->setValue(across);
}

bool RowList::event(QEvent* event) { return claimCopyShortcut(*event) || QTreeView::event(event); }

void RowList::keyPressEvent(QKeyEvent* event) {
  if (!event->matches(QKeySequence::Copy)) {
    QTreeView::keyPressEvent(event);
    return;
  }
  QStringList lines;
  for (const QModelIndex& row : selectionModel()->selectedRows()) {
    QStringList cells;
    for (int column = 0; column < header()->count(); ++column)
      cells << row.siblingAtColumn(column).data(Qt::UserRole).toString();
    lines << cells.join(u'\t');
  }
  QGuiApplication::clipboard()->setText(lines.join(u'\n'));
}

}  // namespace ckptscope::ui
