#pragma once

#include "core/analysis/statistics/distribution.h"
#include "core/analysis/statistics/kernels.h"
#include "core/analysis/statistics/statistics.h"

namespace ckptscope {

// One reading of a tensor too large to sort and too wide to count each value of. A value's bin is
// the top 16 bits of its offset from the pivot as a float, so bins are narrowest near the pivot.
struct BinnedPass {
  Frame frame;
  Moments moments;
  std::optional<Distribution> distribution;  // None without finite values.
  IntegerRange integers;
};

// Takes the frame from a sample, and reads again only if that frame proves too coarse.
absl::StatusOr<BinnedPass> MeasureInBins(const Checkpoint& checkpoint, TensorId tensor,
                                         const Work& work);

// Widens `range` to hold `elements` if they are 64-bit integers; a double holds all others exactly.
void IncludeWideIntegers(DType dtype, std::span<const std::byte> elements, IntegerRange& range);

// The power of two that brings `magnitude` near 1, or just 1 if it is ordinary enough as it is.
double ScaleFor(double magnitude);

}  // namespace ckptscope
