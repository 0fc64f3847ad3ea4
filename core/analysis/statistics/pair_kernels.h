#pragma once

#include <cstddef>
#include <span>

#include "core/analysis/statistics/difference.h"

namespace ckptscope {

// The figures of two runs of float32, of any alignment, summed in double. It masks nothing, so the
// caller must not use sums that come out non-finite. It leaves `is_identical` true.
Difference SumFloatPairs(std::span<const std::byte> a, std::span<const std::byte> b);

}  // namespace ckptscope
