#include "widgets/tree/variable_tree.h"

#include <deque>

#include <absl/container/flat_hash_set.h>

#include <QKeyEvent>
#include <QPainter>
#include <QScopedValueRollback>

#include "widgets/tree/variable_delegate.h"

namespace ckptscope::ui {

namespace {

NodeId counterpartOf(NodeId node, const Document& before, const Document& after) {
  const std::optional<TensorId> tensor = before.tree.node(node).tensor;
  const bool isSameSave = before.model == after.model && tensor;
  return (isSameSave ? after.nodeOfStored(before.storedEquivalentOf(*tensor).value_or(
                           before.storedTensorsOf(*tensor).front()))
                     : after.tree.Find(before.tree.PathOf(node)))
      .value_or(NameTree::kRoot);
}

}  // namespace

VariableTree::VariableTree(Session& session, QWidget* parent)
    : QTreeView(parent),
      m_session(session),
      m_model(new VariableModel(session, this)),
      m_header(new ColumnHeader(this)) {
  setAccessibleName(tr("Variables"));
  setHeader(m_header);
  setModel(m_model);
  setItemDelegate(new VariableDelegate(*m_model, this));
  setUniformRowHeights(true);
  setAlternatingRowColors(true);
  setAllColumnsShowFocus(true);
  setIndentation(fontMetrics().height());
  setIconSize(QSize(1, 1) * fontMetrics().height());
  setTextElideMode(Qt::ElideMiddle);
  setHorizontalScrollMode(ScrollPerPixel);
  sortByColumn(0, Qt::AscendingOrder);
  setSortingEnabled(true);

  connect(m_model, &VariableModel::statisticsChanged, viewport(), qOverload<>(&QWidget::update));
  m_expandTimer.setSingleShot(true);
  connect(&m_expandTimer, &QTimer::timeout, this, [this] { expandFrom(m_nextToExpand); });
  connect(m_model, &QAbstractItemModel::modelReset, this, [this] {
    m_expandTimer.stop();
    m_model->document() != m_document ? takeDocument() : restoreView();
  });
  connect(this, &QTreeView::expanded, this,
          [this](const QModelIndex& index) { noteExpanded(index, true); });
  connect(this, &QTreeView::collapsed, this,
          [this](const QModelIndex& index) { noteExpanded(index, false); });
}

void VariableTree::selectNode(NodeId node) {
  m_selected = node;
  showSelection();
  Q_EMIT nodeSelected(node);
}

void VariableTree::expandSelected() {
  m_expanded.at(m_selected) = true;
  expand(m_model->indexOf(m_selected));
}

void VariableTree::expandEverything() {
  m_expanded.assign(m_expanded.size(), true);
  expandFrom(1);
}

void VariableTree::collapseEverything() {
  m_expanded.assign(m_expanded.size(), false);
  collapseAll();
}

void VariableTree::selectionChanged(const QItemSelection& selected,
                                    const QItemSelection& deselected) {
  QTreeView::selectionChanged(selected, deselected);
  if (m_restoring) return;
  m_selected =
      selected.isEmpty() ? NameTree::kRoot : VariableModel::nodeAt(selected.first().topLeft());
  Q_EMIT nodeSelected(m_selected);
}

void VariableTree::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Escape) {
    selectNode(NameTree::kRoot);
  } else {
    QTreeView::keyPressEvent(event);
  }
}

void VariableTree::paintEvent(QPaintEvent* event) {
  QTreeView::paintEvent(event);
  reportVisibleRows();
  if (!m_model->arrangement().isFiltered() || m_model->rowCount({}) > 0) return;
  QPainter painter(viewport());
  painter.setPen(palette().color(QPalette::PlaceholderText));
  painter.drawText(viewport()->rect(), Qt::AlignCenter, tr("Nothing matches the filters above."));
}

void VariableTree::takeDocument() {
  const DocumentPtr before = std::exchange(m_document, m_model->document());
  const std::vector<bool> wasExpanded = std::exchange(m_expanded, {});
  const NodeId wasSelected = std::exchange(m_selected, NameTree::kRoot);
  if (m_document) {
    const NameTree& tree = m_document->tree;
    m_expanded.resize(tree.size());
    absl::flat_hash_set<std::string> paths;
    for (NodeId node = 1; node < wasExpanded.size(); ++node) {
      if (wasExpanded[node] && before->tree.HasChildren(node))
        paths.insert(before->tree.PathOf(node));
    }
    for (NodeId node = 1; node < tree.size() && !paths.empty(); ++node) {
      m_expanded[node] = tree.HasChildren(node) && paths.contains(tree.PathOf(node));
    }
    if (std::ranges::count(m_expanded, true) == 0) expandAtFirst();
    if (wasSelected != NameTree::kRoot)
      m_selected = counterpartOf(wasSelected, *before, *m_document);
  }
  Q_EMIT nodeSelected(m_selected);
}

void VariableTree::restoreView() {
  const QScopedValueRollback restoring(m_restoring, true);
  const Arrangement& arrangement = m_model->arrangement();
  setRootIsDecorated(!arrangement.isFlat());
  if (arrangement.isFiltered()) {
    scheduleDelayedItemsLayout();
    expandMatches();
    showSelection();
  } else {
    expandFrom(1);
  }
}

// Expands in batches. The view keeps a persistent index for each expanded scope, and creating tens
// of thousands at once would freeze the window.
void VariableTree::expandFrom(NodeId node) {
  const QScopedValueRollback restoring(m_restoring, true);
  // While a layout is pending, expand() only records the index, which is fast.
  scheduleDelayedItemsLayout();
  for (int left = 8000; node < m_expanded.size() && left > 0; ++node) {
    if (!m_expanded[node] || m_model->arrangement().childrenOf(node).empty()) continue;
    expand(m_model->indexOf(node));
    --left;
  }
  if (node >= m_expanded.size()) {
    showSelection();
    return;
  }
  m_nextToExpand = node;
  m_expandTimer.start();
}

// Expands scopes level by level until the rows fill about one screen.
void VariableTree::expandAtFirst() {
  constexpr size_t kRows = 32;
  const NameTree& tree = m_document->tree;
  const std::vector<NodeId> top = tree.ChildrenOf(NameTree::kRoot);
  size_t rows = top.size();
  for (std::deque<NodeId> waiting(top.begin(), top.end()); !waiting.empty() && rows < kRows;
       waiting.pop_front()) {
    const std::vector<NodeId> children = tree.ChildrenOf(waiting.front());
    if (tree.node(waiting.front()).tensor || (rows > 1 && rows + children.size() > kRows)) continue;
    m_expanded[waiting.front()] = true;
    rows += children.size();
    waiting.insert(waiting.end(), children.begin(), children.end());
  }
}

void VariableTree::expandMatches() {
  // Each expanded scope slows the view, and nobody reads this many matches.
  int left = 2000;
  const Arrangement& arrangement = m_model->arrangement();
  for (NodeId node = 1; node < m_expanded.size() && left > 0; ++node) {
    if (arrangement.childrenOf(node).empty()) continue;
    expand(m_model->indexOf(node));
    --left;
  }
}

void VariableTree::showSelection() {
  const QScopedValueRollback restoring(m_restoring, true);
  const QModelIndex index = m_model->indexOf(m_selected);
  selectionModel()->setCurrentIndex(
      index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
  if (index.isValid()) scrollTo(index);
}

void VariableTree::noteExpanded(const QModelIndex& index, bool expanded) {
  if (!m_model->arrangement().isFiltered()) m_expanded[VariableModel::nodeAt(index)] = expanded;
}

void VariableTree::reportVisibleRows() {
  std::vector<TensorId> tensors;
  for (QModelIndex row = indexAt({0, 0});
       row.isValid() && visualRect(row).top() < viewport()->height(); row = indexBelow(row)) {
    if (const auto tensor = m_document->tree.node(VariableModel::nodeAt(row)).tensor)
      tensors.push_back(*tensor);
  }
  if (!tensors.empty()) m_session.statistics().setVisible(std::move(tensors));
}

}  // namespace ckptscope::ui
