#pragma once

#include "widgets/plots/norms_plot.h"
#include "widgets/views/tensor_view.h"

class QComboBox;

namespace ckptscope::ui {

class Legend;

class NormsView : public TensorView {
  Q_OBJECT

 public:
  explicit NormsView(JobRunner& runner);

  bool supports(const TensorRef& tensor) const override;
  void setAxis(MatrixAxis axis);

 protected:
  void load() override;

 private:
  MatrixAxis axis() const;
  void refine();
  void describe();

  NormsPlot* m_plot;
  QComboBox* m_axis;
  Legend* m_legend;
};

}  // namespace ckptscope::ui
