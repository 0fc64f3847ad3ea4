#pragma once

#include <cstddef>
#include <span>

#include "core/analysis/statistics/difference.h"

namespace ckptscope {

// Compares two float32 arrays of any alignment, summing in double. Non-finite values are not
// skipped, so the caller must discard sums that are not finite. `is_identical` is left true.
// Arrays that are known to be identical, as frozen weights are, need only one of the sums.
Difference SumFloatPairs(std::span<const std::byte> a, std::span<const std::byte> b,
                         bool are_identical);

}  // namespace ckptscope
