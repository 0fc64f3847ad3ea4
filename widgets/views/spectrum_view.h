#pragma once

#include "widgets/views/tensor_view.h"

namespace ckptscope::ui {

class LinePlot;

// The singular values of a matrix, and its stable rank.
class SpectrumView : public TensorView {
  Q_OBJECT

 public:
  SpectrumView(JobRunner& runner, QString title);
  bool supports(const TensorRef& tensor) const override;

 protected:
  void load() override;

 private:
  LinePlot* m_plot;
};

}  // namespace ckptscope::ui
