#pragma once

#include "core/analysis/statistics/difference.h"
#include "core/analysis/statistics/statistics.h"

namespace ckptscope {

// What one tensor of a series holds, and how far it is from the one before.
struct SeriesStep {
  std::optional<Statistics> statistics;  // None if it could not be read.
  std::optional<Difference> difference;  // None if it, or the one before, could not be read.
};

// Whether the two are stored numbers that can be read side by side.
bool CanReadInLockstep(const TensorHandle& a, const TensorHandle& b);

// Reads the same tensor in several saves side by side, so that one read of each gives its
// statistics and both of its differences. Checksums are verified. If `first_is_known`, the first
// tensor serves only for the difference. Progress advances by the bytes of the others. Fails only
// when cancelled.
absl::StatusOr<std::vector<SeriesStep>> ReadInLockstep(std::span<const TensorHandle> series,
                                                       bool first_is_known, size_t segments_at_once,
                                                       const Work& work);

}  // namespace ckptscope
