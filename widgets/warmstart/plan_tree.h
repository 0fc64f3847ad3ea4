#pragma once

#include <QTreeView>

#include "widgets/warmstart/plan_tree_model.h"

namespace ckptscope::ui {

// The view of a source or of the target. Names are dragged from the one onto the other.
class PlanTree : public QTreeView {
  Q_OBJECT

 public:
  explicit PlanTree(bool isTarget, QWidget* parent = nullptr);

  PlanTreeModel& plan() const { return *m_model; }
  void setFilter(PlanTreeModel::Filter filter);

  // The root if nothing is selected.
  NodeId selectedNode() const;
  std::string selectedPath() const;
  // Invalid if there is none, or the filter hides it.
  QModelIndex indexOf(std::string_view path) const;
  void select(std::string_view path);
  // Opens the scopes above the first few, and scrolls to the first.
  void reveal(const std::vector<size_t>& items);

 protected:
  bool event(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  class Sieve;

  void fitColumns();
  void showStates();
  void expandScopes();

  PlanTreeModel* m_model;
  Sieve* m_sieve;
  bool m_hasColumnWidths = false;
};

}  // namespace ckptscope::ui
