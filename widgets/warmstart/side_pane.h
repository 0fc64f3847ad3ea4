#pragma once

#include <QWidget>

#include "widgets/warmstart/plan_document.h"
#include "widgets/warmstart/plan_tree.h"

class QComboBox;
class QToolButton;

namespace ckptscope::ui {

class CheckpointButton;

// The pane for the sources or the target: a checkpoint chooser and a tree.
class SidePane : public QWidget {
  Q_OBJECT

 public:
  SidePane(PlanDocument& document, bool isTarget, QWidget* parent = nullptr);

  PlanTree& tree() const { return *m_tree; }

 private:
  QLayout* makeSourceControls();
  void showPlan();
  void showPreview();

  PlanDocument& m_document;
  bool m_isTarget;
  CheckpointButton* m_path;
  PlanTree* m_tree;
  // Null in the target's pane.
  QComboBox* m_sources = nullptr;
  QToolButton* m_remove = nullptr;
};

}  // namespace ckptscope::ui
