#pragma once

#include "widgets/tree/branch_view.h"
#include "widgets/warmstart/plan_tree_model.h"

namespace ckptscope::ui {

// The tree view of a source or of the target. The user drags names from a source onto the target.
class PlanTree : public BranchView {
  Q_OBJECT

 public:
  // Takes ownership of `model`.
  explicit PlanTree(PlanTreeModel* model, QWidget* parent = nullptr);

  PlanTreeModel& plan() const { return *m_plan; }

 private:
  void fitColumns();

  PlanTreeModel* m_plan;
};

}  // namespace ckptscope::ui
