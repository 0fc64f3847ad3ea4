#include "widgets/warmstart/plan_tree.h"

#include <ranges>

#include <QScrollBar>

#include "widgets/common/text.h"

namespace ckptscope::ui {

PlanTree::PlanTree(PlanTreeModel* model, QWidget* parent)
    : BranchView(model, model->isTarget() ? tr("Target variables") : tr("Source variables"),
                 parent),
      m_plan(model) {
  setDragDropMode(model->isTarget() ? DropOnly : DragOnly);
  setDragDropOverwriteMode(true);  // Drop onto rows, not between them.
  setAutoExpandDelay(700);
  viewport()->setMouseTracking(true);
  setContextMenuPolicy(Qt::CustomContextMenu);
  setEmptyTexts(tr("Nothing is open."), tr("No variable matches the filter."));
  connect(model, &QAbstractItemModel::modelReset, this, &PlanTree::fitColumns);
}

void PlanTree::resizeEvent(QResizeEvent* event) {
  BranchView::resizeEvent(event);
  fitColumns();
}

// In a narrow pane the names come first. The tool tip still has the shape and the whole state.
void PlanTree::fitColumns() {
  constexpr int kSample = 500;
  constexpr int kLettersOfName = 24;
  if (m_plan->outline() == nullptr) return;
  int shape = 8;
  for (const Item& item : m_plan->outline()->side->items() | std::views::take(kSample))
    shape = std::clamp(static_cast<int>(shapeText(item.shape).size()) + 4, shape, 16);
  const int spare = (width() / fontMetrics().averageCharWidth()) - kLettersOfName;
  const int state = m_plan->isTarget() ? std::clamp(spare - shape, 14, 22) : 9;
  setColumnHidden(static_cast<int>(PlanTreeModel::Column::Shape), spare < shape + state);
  setColumnLetters({shape, state});
}

std::vector<PlanTree::Row> PlanTree::rowsInView() const {
  std::vector<Row> rows;
  for (QModelIndex index = indexAt({1, 1});
       index.isValid() && visualRect(index).top() < viewport()->height();
       index = indexBelow(index)) {
    const NodeId node = nodeOf(index);
    rows.push_back(
        {node, isExpanded(index) ? node + 1 : branches()->tree.node(node).end, visualRect(index)});
  }
  return rows;
}

NodeId PlanTree::nodeAt(QPoint position) const { return nodeOf(indexAt(position)); }

void PlanTree::bringTo(NodeId node, int top) {
  QModelIndex shown = indexOf(node);
  for (QModelIndex scope = shown.parent(); scope.isValid(); scope = scope.parent()) {
    if (!isExpanded(scope)) shown = scope;
  }
  if (const QRect row = visualRect(shown); row.height() > 0)
    verticalScrollBar()->setValue(verticalScrollBar()->value() +
                                  ((row.top() - top) / row.height()));
}

}  // namespace ckptscope::ui
