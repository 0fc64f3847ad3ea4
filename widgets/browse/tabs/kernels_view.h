#pragma once

#include "widgets/views/tensor_view.h"

namespace ckptscope::ui {

class KernelPlot;

// The filters of a 2D convolution, as tiles.
class KernelsView : public TensorView {
  Q_OBJECT

 public:
  explicit KernelsView(JobRunner& runner);
  bool supports(const TensorRef& tensor) const override;

 protected:
  void load() override;

 private:
  KernelPlot* m_plot;
};

}  // namespace ckptscope::ui
