#pragma once

#include <vector>

#include "core/analysis/plots/histogram.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// These take numeric tensors of one rank, and look at their overlap.

struct CellChange {
  Index index;
  double a = 0;
  double b = 0;
};

// The largest first, and before them cells that became or ceased to be finite.
absl::StatusOr<std::vector<CellChange>> FindLargestChanges(const TensorHandle& a,
                                                           const TensorHandle& b, size_t most,
                                                           const Work& work);

// How often each value of A meets each value of B, where both are finite.
struct Density {
  static constexpr int kBins = 96;

  Interval range;               // Of both axes.
  std::vector<int64_t> counts;  // By B's bin, then A's. Empty if nothing is finite.
};

absl::StatusOr<Density> ComputeDensity(const TensorHandle& a, const TensorHandle& b,
                                       const Work& work);

}  // namespace ckptscope
