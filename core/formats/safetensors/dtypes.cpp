#include "core/formats/safetensors/dtypes.h"

#include <algorithm>
#include <array>

namespace ckptscope {
namespace {

constexpr auto kSafetensorsDTypes = std::to_array<SafetensorsDType>({
    {"F32", DType::kFloat32, 32},
    {"BF16", DType::kBFloat16, 16},
    {"F16", DType::kFloat16, 16},
    {"F64", DType::kFloat64, 64},
    {"I64", DType::kInt64, 64},
    {"I32", DType::kInt32, 32},
    {"I16", DType::kInt16, 16},
    {"I8", DType::kInt8, 8},
    {"U64", DType::kUInt64, 64},
    {"U32", DType::kUInt32, 32},
    {"U16", DType::kUInt16, 16},
    {"U8", DType::kUInt8, 8},
    {"BOOL", DType::kBool, 8},
    {"C64", DType::kComplex64, 64},
    {"F8_E4M3", DType::kFloat8E4M3Fn, 8},
    {"F8_E5M2", DType::kFloat8E5M2, 8},
    {"F8_E4M3FNUZ", DType::kFloat8E4M3Fnuz, 8},
    {"F8_E5M2FNUZ", DType::kFloat8E5M2Fnuz, 8},
    {"F8_E8M0", DType::kFloat8E8M0Fnu, 8},
    {"F6_E2M3", DType::kFloat6E2M3Fn, 6},
    {"F6_E3M2", DType::kFloat6E3M2Fn, 6},
    {"F4", DType::kFloat4E2M1Fn, 4},
});

}  // namespace

const SafetensorsDType* FindSafetensorsDType(std::string_view code) {
  const auto* found = std::ranges::find(kSafetensorsDTypes, code, &SafetensorsDType::code);
  return found != kSafetensorsDTypes.end() ? found : nullptr;
}

const SafetensorsDType* FindSafetensorsDType(DType dtype) {
  const auto* found = std::ranges::find(kSafetensorsDTypes, dtype, &SafetensorsDType::dtype);
  return found != kSafetensorsDTypes.end() ? found : nullptr;
}

}  // namespace ckptscope
