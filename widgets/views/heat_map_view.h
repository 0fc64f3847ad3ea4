#pragma once

#include "widgets/plots/heat_map_plot.h"
#include "widgets/views/tensor_view.h"

namespace ckptscope::ui {

class Legend;

class HeatMapView : public TensorView {
  Q_OBJECT

 public:
  explicit HeatMapView(JobRunner& runner);

  bool supports(const TensorRef& tensor) const override;
  HeatMapPlot& plot() const { return *m_plot; }

 protected:
  void load() override;

 private:
  void refine();
  void describe();

  HeatMapPlot* m_plot;
  Legend* m_legend;
};

}  // namespace ckptscope::ui
