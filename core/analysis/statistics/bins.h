#pragma once

#include "core/analysis/statistics/code_counter.h"
#include "core/analysis/statistics/distribution.h"
#include "core/analysis/statistics/kernels.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Bins serve a tensor that is too large to sort, and whose dtype is too wide to count every value.
// A value's bin is the top 16 bits of its offset from the pivot as a float, so bins are narrowest
// near the pivot.

// Chooses the frame from a sample.
absl::StatusOr<Frame> FirstFrameFor(const Checkpoint& checkpoint, TensorId tensor);

void AddToBins(DType dtype, const Frame& frame, std::span<const std::byte> elements,
               CodeCounter& bins, Moments& moments);

// There must be a finite value.
Distribution DistributionOfBins(DType dtype, const Frame& frame, CodeCounts bins,
                                const Moments& moments);

// Returns a frame for another pass, or nullopt if what `frame` has given is precise enough.
std::optional<Frame> BetterFrame(DType dtype, const Frame& frame, const Distribution& found,
                                 const Moments& moments);

// Returns a power of two that scales `magnitude` to near 1, or 1 if no scaling is needed.
double ScaleFor(double magnitude);

}  // namespace ckptscope
