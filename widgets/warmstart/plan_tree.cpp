#include "widgets/warmstart/plan_tree.h"

#include <ranges>

#include "widgets/common/text.h"

namespace ckptscope::ui {

PlanTree::PlanTree(PlanTreeModel* model, QWidget* parent)
    : BranchView(model, model->isTarget() ? tr("Target variables") : tr("Source variables"),
                 parent),
      m_plan(model) {
  setDragDropMode(model->isTarget() ? DropOnly : DragOnly);
  setDragDropOverwriteMode(true);  // Drop onto rows, not between them.
  setAutoExpandDelay(700);
  setContextMenuPolicy(Qt::CustomContextMenu);
  setEmptyTexts(tr("Nothing is open."), tr("No variable matches the filter."));
  connect(model, &QAbstractItemModel::modelReset, this, &PlanTree::fitColumns);
}

void PlanTree::fitColumns() {
  constexpr int kSample = 500;
  if (m_plan->outline() == nullptr) return;
  int shape = 8;
  for (const Item& item : m_plan->outline()->side->items() | std::views::take(kSample))
    shape = std::clamp(static_cast<int>(shapeText(item.shape).size()) + 4, shape, 16);
  setColumnLetters({shape, m_plan->isTarget() ? 28 : 11});
}

}  // namespace ckptscope::ui
