#pragma once

#include <array>
#include <vector>

#include "core/analysis/plots/histogram.h"
#include "core/tensor/assembled.h"
#include "widgets/plots/line_plot.h"

namespace ckptscope::ui {

struct OverlaidHistograms {
  std::vector<LinePlot::Series> series;  // A and B, on the same bins. A missing side has no points.
  HistogramAxis axis = HistogramAxis::kValue;

  // With `usesLog` the axis is the logarithm of the magnitudes, which suits slots.
  static absl::StatusOr<OverlaidHistograms> of(const std::array<TensorHandle, 2>& values,
                                               bool usesLog, const Work& work);
  void showIn(LinePlot& plot, const QString& label) const;
};

}  // namespace ckptscope::ui
