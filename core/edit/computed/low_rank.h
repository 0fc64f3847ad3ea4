#pragma once

#include "core/base/work.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// The update `scale` · `left` · `right` to a weight, whose axes after the first count as one.
struct LowRankUpdate {
  TensorHandle left;  // A matrix, as is `right`.
  TensorHandle right;
  double scale = 1;
  // If given, each unit of the sum is scaled to this length, as DoRA does.
  TensorHandle lengths;
  bool has_units_first = true;
};

// Sums in float32, or in float64 for such a weight, and keeps the weight's dtype. It reads the sum
// once if the update has lengths.
absl::StatusOr<TensorHandle> WithLowRankUpdate(const TensorHandle& weight,
                                               const LowRankUpdate& update, const Work& work);

}  // namespace ckptscope
