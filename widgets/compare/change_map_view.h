#pragma once

#include <memory>

#include "core/compare/layer_maps.h"
#include "widgets/compare/pair_view.h"

class QCheckBox;
class QComboBox;
class QLabel;

namespace ckptscope::ui {

class LayerMapPane;

// The layer map of a scope, coloured by how much each weight, or one of its slots, changed.
class ChangeMapView : public ScopeView {
  Q_OBJECT

 public:
  ChangeMapView(JobRunner& runner, const PairRef& selected);

 protected:
  void load() override;

 private:
  void recolor();

  QComboBox* m_subject;
  QCheckBox* m_againstSiblings;
  QLabel* m_summary;
  LayerMapPane* m_pane;
  ComparedPtr m_compared;  // What the map was made from.
  std::shared_ptr<const ChangeMap> m_map;
};

}  // namespace ckptscope::ui
