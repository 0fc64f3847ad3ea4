#include "core/tensor/dtype.h"

#include <array>
#include <string_view>

#include <fmt/format.h>

namespace ckptscope {
namespace {

using enum DTypeKind;

struct Traits {
  std::string_view name;
  DTypeKind kind;
  int width;
};

// Indexed by TensorFlow's number.
constexpr auto kTraits = std::to_array<Traits>({
    {"", kOpaque, 0},
    {"float32", kFloat, 4},
    {"float64", kFloat, 8},
    {"int32", kSigned, 4},
    {"uint8", kUnsigned, 1},
    {"int16", kSigned, 2},
    {"int8", kSigned, 1},
    {"string", kString, 0},
    {"complex64", kComplex, 8},
    {"int64", kSigned, 8},
    {"bool", kBool, 1},
    {"qint8", kSigned, 1},
    {"quint8", kUnsigned, 1},
    {"qint32", kSigned, 4},
    {"bfloat16", kFloat, 2},
    {"qint16", kSigned, 2},
    {"quint16", kUnsigned, 2},
    {"uint16", kUnsigned, 2},
    {"complex128", kComplex, 16},
    {"float16", kFloat, 2},
    {"resource", kOpaque, 0},
    {"variant", kOpaque, 0},
    {"uint32", kUnsigned, 4},
    {"uint64", kUnsigned, 8},
    {"float8_e5m2", kFloat, 1},
    {"float8_e4m3fn", kFloat, 1},
    {"float8_e4m3fnuz", kFloat, 1},
    {"float8_e4m3b11fnuz", kFloat, 1},
    {"float8_e5m2fnuz", kFloat, 1},
    {"int4", kSigned, 1},
    {"uint4", kUnsigned, 1},
});

constexpr auto kLaterTraits = std::to_array<Traits>({
    {"float8_e8m0fnu", kFloat, 1},
    {"float4_e2m1fn", kFloat, 1},
    {"float6_e2m3fn", kOpaque, 0},
    {"float6_e3m2fn", kOpaque, 0},
});

const Traits& TraitsOf(DType dtype) {
  const auto number = static_cast<size_t>(dtype);
  if (number < kTraits.size()) return kTraits[number];
  const size_t later = number - static_cast<size_t>(DType::kFloat8E8M0Fnu);
  return later < kLaterTraits.size() ? kLaterTraits[later] : kTraits[0];
}

}  // namespace

std::string DTypeName(DType dtype) {
  if (dtype == DType::kInvalid) return "unknown";
  const std::string_view name = TraitsOf(dtype).name;
  return name.empty() ? fmt::format("unknown({})", static_cast<int32_t>(dtype)) : std::string(name);
}

std::optional<DType> DTypeNamed(std::string_view name) {
  for (auto number = static_cast<int32_t>(DType::kUInt4); number > 0; --number) {
    if (DTypeName(static_cast<DType>(number)) == name) return static_cast<DType>(number);
  }
  return std::nullopt;
}

DTypeKind KindOf(DType dtype) { return TraitsOf(dtype).kind; }

int WidthOf(DType dtype) { return TraitsOf(dtype).width; }

bool IsInteger(DType dtype) {
  const DTypeKind kind = KindOf(dtype);
  return kind == kSigned || kind == kUnsigned || kind == kBool;
}

}  // namespace ckptscope
