#pragma once

#include <QWidget>

#include "widgets/warmstart/plan_document.h"

class QLabel;
class QMenu;
class QPushButton;

namespace ckptscope::ui {

class LayerMapPane;

// The layer map of the target. It shows what loads, and the user selects in it.
class MapPanel : public QWidget {
  Q_OBJECT

 public:
  explicit MapPanel(PlanDocument& document, QWidget* parent = nullptr);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void showPreview();
  void choose(const std::vector<size_t>& weights);
  void offerBlockMappings(QMenu& menu);

  PlanDocument& m_document;
  PreviewPtr m_shown;
  QPushButton* m_blocks;
  LayerMapPane* m_pane;
  QLabel* m_hint;
};

}  // namespace ckptscope::ui
