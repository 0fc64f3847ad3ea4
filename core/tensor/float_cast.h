#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/tensor/dtype.h"

namespace ckptscope {

// What becomes of a finite value that is too large for the new dtype.
enum class Overflow : std::uint8_t { kFails, kClamps };

// Converts real numbers to a floating-point dtype, rounding to nearest even. Returns the position
// of the first value that overflows, if that fails.
std::optional<int64_t> CastToFloats(DType from, std::span<const std::byte> elements, DType to,
                                    std::span<std::byte> out, Overflow overflow = Overflow::kFails);

double LargestFinite(DType dtype);

}  // namespace ckptscope
