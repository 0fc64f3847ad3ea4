#pragma once

#include "widgets/browse/tensor_view.h"
#include "widgets/plots/histogram_plot.h"

class QComboBox;

namespace ckptscope::ui {

class DistributionView : public TensorView {
  Q_OBJECT

 public:
  explicit DistributionView(JobRunner& runner);

  bool suits(const TensorInfo& tensor) const override;

 protected:
  void load() override;

 private:
  HistogramRequest request() const;
  void showWhole(Histogram histogram);
  void refine();
  void describe();

  HistogramPlot* m_plot;
  QComboBox* m_axis;
};

}  // namespace ckptscope::ui
