#include "core/tensor/float_cast.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "core/tensor/elements.h"

namespace ckptscope {
namespace {

constexpr size_t kCastBlock = 1024;
constexpr uint32_t kSignOfFloat = 0x80000000;
// The bits of float32 values. The loops over them have no branches, so that they are vectorised.
using FloatBits = std::array<uint32_t, kCastBlock>;
using HalfBits = std::array<uint16_t, kCastBlock>;

bool IsCommonFloat(DType dtype) {
  return dtype == DType::kFloat32 || dtype == DType::kBFloat16 || dtype == DType::kFloat16;
}

uint32_t EitherBits(bool is_first, uint32_t first, uint32_t second) {
  const uint32_t mask = is_first ? UINT32_MAX : 0;
  return (first & mask) | (second & ~mask);
}

uint32_t WidenedHalf(uint32_t half) {
  const auto magnitude = static_cast<int32_t>(half & 0x7fff);
  const auto subnormal = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  const uint32_t normal = (magnitude << 13) + EitherBits(magnitude < 0x7c00, 112 << 23, 224 << 23);
  return ((half << 16) & kSignOfFloat) | EitherBits(magnitude < 0x400, subnormal, normal);
}

// The value must be finite in float16.
uint16_t NarrowedToHalf(uint32_t bits) {
  const uint32_t magnitude = bits & ~kSignOfFloat;
  // The last bit of 0.5 is worth the smallest subnormal, so the addition rounds.
  const uint32_t subnormal =
      std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
  const uint32_t normal = (magnitude - (112 << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  return static_cast<uint16_t>(
      ((bits & kSignOfFloat) >> 16) |
      EitherBits(static_cast<int32_t>(magnitude) < (113 << 23), subnormal, normal));
}

// Casts one full block between the common floats. Returns false if a value is too large or is not
// finite.
bool CastCommonBlock(DType from, const std::byte* elements, DType to, std::byte* out) {
  FloatBits floats;  // NOLINT(*-member-init): both are written before they are read.
  HalfBits halves;   // NOLINT(*-member-init)
  if (from == DType::kFloat32) {
    std::memcpy(floats.data(), elements, sizeof floats);
  } else {
    std::memcpy(halves.data(), elements, sizeof halves);
    if (from == DType::kFloat16)
      std::ranges::transform(halves, floats.begin(),
                             [](uint32_t half) { return WidenedHalf(half); });
    if (from == DType::kBFloat16)
      std::ranges::transform(halves, floats.begin(), [](uint32_t half) { return half << 16; });
  }
  const uint32_t limit = to == DType::kFloat16 ? 0x477fe000 : 0x7f7f0000;
  uint32_t beyond = 0;
  for (const uint32_t bits : floats) beyond |= limit - (bits & ~kSignOfFloat);
  if ((beyond & kSignOfFloat) != 0) return false;
  if (to == DType::kFloat32) {
    std::memcpy(out, floats.data(), sizeof floats);
    return true;
  }
  if (to == DType::kFloat16) {
    std::ranges::transform(floats, halves.begin(),
                           [](uint32_t bits) { return NarrowedToHalf(bits); });
  } else {
    std::ranges::transform(floats, halves.begin(), [](uint32_t bits) {
      return static_cast<uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
    });
  }
  std::memcpy(out, halves.data(), sizeof halves);
  return true;
}

std::optional<int64_t> CastAnyBlock(DType from, std::span<const std::byte> elements, DType to,
                                    std::span<std::byte> out, Overflow overflow) {
  std::array<double, kCastBlock> before;  // NOLINT(*-member-init): as above.
  std::array<double, kCastBlock> after;   // NOLINT(*-member-init)
  const size_t count = elements.size() / WidthOf(from);
  ToDoubles(from, elements, before);
  FromDoubles(to, std::span(before).first(count), out);
  ToDoubles(to, out, after);
  for (size_t i = 0; i < count; ++i) {
    if (!std::isfinite(before[i]) || std::isfinite(after[i])) continue;
    if (overflow == Overflow::kFails) return i;
    const double largest = std::copysign(LargestFinite(to), before[i]);
    FromDoubles(to, {&largest, 1}, out.subspan(i * WidthOf(to)));
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> CastToFloats(DType from, std::span<const std::byte> elements, DType to,
                                    std::span<std::byte> out, Overflow overflow) {
  const size_t count = elements.size() / WidthOf(from);
  const bool is_common = IsCommonFloat(from) && IsCommonFloat(to);
  for (size_t first = 0; first < count; first += kCastBlock) {
    const size_t size = std::min(kCastBlock, count - first);
    const auto block = elements.subspan(first * WidthOf(from), size * WidthOf(from));
    const auto cast = out.subspan(first * WidthOf(to), size * WidthOf(to));
    if (is_common && size == kCastBlock && CastCommonBlock(from, block.data(), to, cast.data()))
      continue;
    if (const std::optional<int64_t> misfit = CastAnyBlock(from, block, to, cast, overflow))
      return first + *misfit;
  }
  return std::nullopt;
}

double LargestFinite(DType dtype) {
  if (WidthOf(dtype) > 2) return dtype == DType::kFloat32 ? FLT_MAX : DBL_MAX;
  if (WidthOf(dtype) == 2) return dtype == DType::kFloat16 ? 65504 : 0x1.fep127;
  double largest = 0;
  for (int code = 0; code < (dtype == DType::kFloat4E2M1Fn ? 16 : 256); ++code) {
    const auto element = static_cast<std::byte>(code);
    if (const double value = ToDouble(dtype, &element); std::isfinite(value))
      largest = std::max(largest, value);
  }
  return largest;
}

}  // namespace ckptscope
