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

  // A row in view. It also stands for all the nodes up to `end`, which are collapsed into it.
  struct Row {
    NodeId node = NameTree::kRoot;
    NodeId end = 0;
    QRect rect;  // In the viewport.
  };

  PlanTreeModel& plan() const { return *m_plan; }
  std::vector<Row> rowsInView() const;
  // The root if there is no row at that point of the viewport.
  NodeId nodeAt(QPoint position) const;
  // Scrolls until the row that shows the node is at that height of the viewport.
  void bringTo(NodeId node, int top);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void fitColumns();

  PlanTreeModel* m_plan;
};

}  // namespace ckptscope::ui
