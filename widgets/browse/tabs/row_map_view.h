#pragma once

#include "widgets/browse/tabs/label_files.h"
#include "widgets/views/tensor_view.h"

namespace ckptscope::ui {

class ScatterPlot;

// Plots the rows on their first two principal components.
class RowMapView : public TensorView {
  Q_OBJECT

 public:
  RowMapView(JobRunner& runner, const LabelFiles& labelFiles);

  bool supports(const TensorRef& tensor) const override;

 Q_SIGNALS:
  void idActivated(const std::string& id);

 protected:
  void load() override;

 private:
  const LabelFiles& m_labelFiles;
  ScatterPlot* m_plot;
};

}  // namespace ckptscope::ui
