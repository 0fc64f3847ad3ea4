#pragma once

#include "core/analysis/statistics/distribution.h"
#include "core/analysis/statistics/kernels.h"
#include "core/analysis/statistics/statistics.h"

namespace ckptscope {

// The result of one pass over a tensor that is too large to sort, and whose dtype is too wide to
// count every value. A value's bin is the top 16 bits of its offset from the pivot as a float, so
// bins are narrowest near the pivot.
struct BinnedPass {
  Frame frame;
  Moments moments;
  std::optional<Distribution> distribution;  // None without finite values.
  IntegerRange integers;
};

// Chooses the frame from a sample, and reads the tensor again only if the bins are too coarse.
absl::StatusOr<BinnedPass> MeasureInBins(const Checkpoint& checkpoint, TensorId tensor,
                                         const Work& work);

// Extends `range` to cover `elements` if they are 64-bit integers. Narrower integers do not need
// this, since a double holds them exactly.
void IncludeWideIntegers(DType dtype, std::span<const std::byte> elements, IntegerRange& range);

// Returns a power of two that scales `magnitude` to near 1, or 1 if no scaling is needed.
double ScaleFor(double magnitude);

}  // namespace ckptscope
