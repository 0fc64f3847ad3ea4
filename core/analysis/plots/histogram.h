#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/work.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

enum class HistogramAxis : std::uint8_t { kValue, kLogMagnitude };

// A closed range on an axis; for kLogMagnitude, of log10 |x|.
struct Interval {
  double low = 0;
  double high = 0;

  bool operator==(const Interval&) const = default;
};

struct HistogramRequest {
  HistogramAxis axis = HistogramAxis::kValue;
  std::optional<Interval> range;  // The default covers all values, and costs an extra pass.
  int bins = 100;                 // Reduced for integer data with fewer possible values.
};

// Exact counts in bins of equal width.
struct Histogram {
  HistogramAxis axis = HistogramAxis::kValue;
  Interval range;
  std::vector<int64_t> counts;  // Empty if no value can be shown on the axis.
  int64_t outside = 0;          // On the axis, but beyond the range.
  int64_t off_axis = 0;         // Not finite, or zero on a logarithmic axis.

  double EdgeOf(size_t bin) const;
};

absl::StatusOr<Histogram> ComputeHistogram(const Checkpoint& checkpoint, TensorId tensor,
                                           const HistogramRequest& request, const Work& work = {});

}  // namespace ckptscope
