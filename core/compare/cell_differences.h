#pragma once

#include <vector>

#include "core/analysis/plots/histogram.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// These functions compare the overlap of two numeric tensors of the same rank.

struct CellChange {
  Index index;
  double a = 0;
  double b = 0;
};

// Returns changes to or from a non-finite value first, and then the rest from the largest.
absl::StatusOr<std::vector<CellChange>> FindLargestChanges(const TensorHandle& a,
                                                           const TensorHandle& b, size_t most,
                                                           const Work& work);

// A 2D histogram of A's value against B's, over the positions where both are finite.
struct Density {
  static constexpr int kBins = 96;

  Interval range;               // The range of both axes.
  std::vector<int64_t> counts;  // By B's bin, then A's. Empty if nothing is finite.
};

absl::StatusOr<Density> ComputeDensity(const TensorHandle& a, const TensorHandle& b,
                                       const Work& work);

}  // namespace ckptscope
