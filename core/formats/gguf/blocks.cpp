#include "core/formats/gguf/blocks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

// Highway includes this file again for each instruction set, for which the compiler vectorizes it.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/formats/gguf/blocks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ckptscope::HWY_NAMESPACE {
namespace {

template <size_t Count>
using Codes = std::array<int8_t, Count>;

HWY_INLINE float HalfAt(const uint8_t* bytes) {
  const uint32_t half = bytes[0] | (uint32_t{bytes[1]} << 8);
  const uint32_t shifted = (half & 0x7FFF) << 13;
  const float size = (half & 0x7C00) == 0x7C00 ? std::bit_cast<float>(shifted | 0x7F800000)
                                               : std::bit_cast<float>(shifted) * 0x1p112F;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(size) | ((half & 0x8000) << 16));
}

// Unpacks fields of `Bits` bits: the lowest field of each of `Run` bytes, then the next, and so on.
template <size_t Count, size_t Bits, size_t Run>
HWY_INLINE Codes<Count> Fields(const uint8_t* HWY_RESTRICT bytes) {
  constexpr size_t kInByte = 8 / Bits;
  Codes<Count> fields;  // NOLINT(*-member-init): every item is written.
  for (size_t run = 0; run < Count / (Run * kInByte); ++run) {
    for (size_t field = 0; field < kInByte; ++field) {
      for (size_t i = 0; i < Run; ++i)
        fields[(((run * kInByte) + field) * Run) + i] =
            static_cast<int8_t>((bytes[(run * Run) + i] >> (field * Bits)) & ((1U << Bits) - 1));
    }
  }
  return fields;
}

template <size_t Count>
HWY_INLINE Codes<Count> Joined(Codes<Count> low, const Codes<Count>& high, int unit, int offset) {
  for (size_t i = 0; i < Count; ++i)
    low[i] = static_cast<int8_t>(low[i] + (unit * high[i]) - offset);
  return low;
}

template <size_t Count>
HWY_INLINE Codes<Count> LookedUp(Codes<Count> codes, const Codes<16>& table) {
  for (int8_t& code : codes) code = table[static_cast<uint8_t>(code)];
  return codes;
}

template <size_t Count>
HWY_INLINE void Scale(const int8_t* HWY_RESTRICT codes, float scale, float shift,
                      float* HWY_RESTRICT out) {
  for (size_t i = 0; i < Count; ++i) out[i] = (scale * static_cast<float>(codes[i])) + shift;
}

// Adding this changes no value, not even the sign of a zero.
constexpr float kNoShift = -0.0F;
constexpr Codes<16> kNonLinear = {-127, -104, -83, -65, -49, -35, -22, -10,
                                  1,    13,   25,  38,  53,  69,  89,  113};
constexpr Codes<16> kFloat4 = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

template <size_t Groups>
HWY_INLINE void ScaleGroups(const Codes<256>& codes, float unit, const int8_t* scales, float* out) {
  constexpr size_t kSize = 256 / Groups;
  for (size_t g = 0; g < Groups; ++g)
    Scale<kSize>(&codes[g * kSize], unit * static_cast<float>(scales[g]), kNoShift,
                 out + (g * kSize));
}

// Q4_K and Q5_K start with two units, and then eight scales and eight minimums of six bits.
HWY_INLINE void ScaleWithMinimums(const uint8_t* block, const Codes<256>& codes, float* out) {
  const float unit = HalfAt(block);
  const float unit_of_minimum = HalfAt(block + 2);
  const uint8_t* s = block + 4;
  for (size_t g = 0; g < 8; ++g) {
    const int scale = g < 4 ? s[g] & 63 : (s[g + 4] & 15) + (16 * (s[g - 4] >> 6));
    const int minimum = g < 4 ? s[g + 4] & 63 : (s[g + 4] >> 4) + (16 * (s[g] >> 6));
    Scale<32>(&codes[32 * g], unit * static_cast<float>(scale),
              -(unit_of_minimum * static_cast<float>(minimum)), out + (32 * g));
  }
}

HWY_INLINE void DecodeQ2K(const uint8_t* block, float* out) {
  const Codes<256> codes = Fields<256, 2, 32>(block + 16);
  for (size_t g = 0; g < 16; ++g)
    Scale<16>(&codes[16 * g], HalfAt(block + 80) * static_cast<float>(block[g] & 15),
              -(HalfAt(block + 82) * static_cast<float>(block[g] >> 4)), out + (16 * g));
}

// Each byte holds up to five digits in base 3, as a fraction of 256.
HWY_INLINE void DecodeTernary(const uint8_t* block, float* out) {
  Codes<256> codes{};
  size_t next = 0;
  for (const auto& [first, bytes, digits] : {std::array{0, 32, 5}, {32, 16, 5}, {48, 4, 4}}) {
    for (int digit = 0, power = 1; digit < digits; ++digit, power *= 3) {
      for (int i = 0; i < bytes; ++i)
        codes[next++] = static_cast<int8_t>(((((block[first + i] * power) & 255) * 3) >> 8) - 1);
    }
  }
  Scale<256>(codes.data(), HalfAt(block + 52), kNoShift, out);
}

HWY_INLINE void DecodeBlock(uint32_t type, const uint8_t* b, float* out) {
  switch (type) {
    case 2:
      Scale<32>(Joined(Fields<32, 4, 16>(b + 2), {}, 0, 8).data(), HalfAt(b), kNoShift, out);
      break;
    case 3:
      Scale<32>(Fields<32, 4, 16>(b + 4).data(), HalfAt(b), HalfAt(b + 2), out);
      break;
    case 6:
      Scale<32>(Joined(Fields<32, 4, 16>(b + 6), Fields<32, 1, 1>(b + 2), 16, 16).data(), HalfAt(b),
                kNoShift, out);
      break;
    case 7:
      Scale<32>(Joined(Fields<32, 4, 16>(b + 8), Fields<32, 1, 1>(b + 4), 16, 0).data(), HalfAt(b),
                HalfAt(b + 2), out);
      break;
    case 8:
      Scale<32>(reinterpret_cast<const int8_t*>(b + 2), HalfAt(b), kNoShift, out);
      break;
    case 10:
      DecodeQ2K(b, out);
      break;
    case 11:
      ScaleGroups<16>(
          Joined(Fields<256, 2, 32>(b + 32), Fields<256, 1, 32>(b), 4, 4), HalfAt(b + 108),
          Joined(Fields<16, 4, 8>(b + 96), Fields<16, 2, 4>(b + 104), 16, 32).data(), out);
      break;
    case 12:
      ScaleWithMinimums(b, Fields<256, 4, 32>(b + 16), out);
      break;
    case 13:
      ScaleWithMinimums(b, Joined(Fields<256, 4, 32>(b + 48), Fields<256, 1, 32>(b + 16), 16, 0),
                        out);
      break;
    case 14:
      ScaleGroups<16>(Joined(Fields<256, 4, 64>(b), Fields<256, 2, 32>(b + 128), 16, 32),
                      HalfAt(b + 208), reinterpret_cast<const int8_t*>(b + 192), out);
      break;
    case 20:
      Scale<32>(LookedUp(Fields<32, 4, 16>(b + 2), kNonLinear).data(), HalfAt(b), kNoShift, out);
      break;
    case 23:
      ScaleGroups<8>(LookedUp(Fields<256, 4, 16>(b + 8), kNonLinear), HalfAt(b),
                     Joined(Fields<8, 4, 1>(b + 4), Fields<8, 2, 1>(b + 2), 16, 32).data(), out);
      break;
    case 34:
      DecodeTernary(b, out);
      break;
    case 35:
      Scale<256>(Joined(Fields<256, 2, 32>(b), {}, 0, 1).data(), HalfAt(b + 64), kNoShift, out);
      break;
    default:
      Scale<32>(LookedUp(Fields<32, 4, 16>(b + 1), kFloat4).data(), std::ldexp(1.0F, b[0] - 128),
                kNoShift, out);
  }
}

void DecodeKernel(const GgufType& type, std::span<const uint8_t> blocks, float* out) {
  const uint32_t number = type.number;
  const int64_t bytes = type.bytes;
  const int64_t values = type.values;
  for (size_t at = 0; at < blocks.size(); at += bytes, out += values)
    DecodeBlock(number, &blocks[at], out);
}

}  // namespace
}  // namespace ckptscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ckptscope {

HWY_EXPORT(DecodeKernel);

void DecodeBlocks(const GgufType& type, std::span<const uint8_t> blocks, float* out) {
  HWY_DYNAMIC_DISPATCH(DecodeKernel)(type, blocks, out);
}

const GgufType* FindGgufType(uint32_t number) {
  using enum DType;
  static constexpr auto kTypes = std::to_array<GgufType>({
      {0, "", 1, 4},
      {1, "", 1, 2, kFloat16},
      {30, "", 1, 2, kBFloat16},
      {28, "", 1, 8, kFloat64},
      {24, "", 1, 1, kInt8},
      {25, "", 1, 2, kInt16},
      {26, "", 1, 4, kInt32},
      {27, "", 1, 8, kInt64},
      {2, "Q4_0", 32, 18},
      {3, "Q4_1", 32, 20},
      {6, "Q5_0", 32, 22},
      {7, "Q5_1", 32, 24},
      {8, "Q8_0", 32, 34},
      {10, "Q2_K", 256, 84},
      {11, "Q3_K", 256, 110},
      {12, "Q4_K", 256, 144},
      {13, "Q5_K", 256, 176},
      {14, "Q6_K", 256, 210},
      {20, "IQ4_NL", 32, 18},
      {23, "IQ4_XS", 256, 136},
      {34, "TQ1_0", 256, 54},
      {35, "TQ2_0", 256, 66},
      {39, "MXFP4", 32, 17},
      {16, "IQ2_XXS", 256, 66, kFloat32, false},
      {17, "IQ2_XS", 256, 74, kFloat32, false},
      {18, "IQ3_XXS", 256, 98, kFloat32, false},
      {19, "IQ1_S", 256, 50, kFloat32, false},
      {21, "IQ3_S", 256, 110, kFloat32, false},
      {22, "IQ2_S", 256, 82, kFloat32, false},
      {29, "IQ1_M", 256, 56, kFloat32, false},
      {9, "Q8_1", 32, 36, kFloat32, false},
      {15, "Q8_K", 256, 292, kFloat32, false},
      {40, "NVFP4", 64, 36, kFloat32, false},
      {41, "Q1_0", 128, 18, kFloat32, false},
  });
  const auto* found = std::ranges::find(kTypes, number, &GgufType::number);
  return found != kTypes.end() ? found : nullptr;
}

}  // namespace ckptscope
#endif
