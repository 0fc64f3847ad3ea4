#pragma once

#include "widgets/tree/branch_view.h"
#include "widgets/warmstart/plan_tree_model.h"

namespace ckptscope::ui {

// The view of a source or of the target. Names are dragged from the one onto the other.
class PlanTree : public BranchView {
  Q_OBJECT

 public:
  // It takes `model`.
  explicit PlanTree(PlanTreeModel* model, QWidget* parent = nullptr);

  PlanTreeModel& plan() const { return *m_plan; }

 private:
  void fitColumns();

  PlanTreeModel* m_plan;
};

}  // namespace ckptscope::ui
