#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ckptscope {

// The numbers below 1000 are TensorFlow's. A file may hold unknown ones, which are listed but not
// decoded.
enum class DType : int32_t {  // NOLINT(performance-enum-size)
  kInvalid = 0,
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kQInt8 = 11,
  kQUInt8 = 12,
  kQInt32 = 13,
  kBFloat16 = 14,
  kQInt16 = 15,
  kQUInt16 = 16,
  kUInt16 = 17,
  kComplex128 = 18,
  kFloat16 = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
  kFloat8E5M2 = 24,
  kFloat8E4M3Fn = 25,
  kFloat8E4M3Fnuz = 26,
  kFloat8E4M3B11Fnuz = 27,
  kFloat8E5M2Fnuz = 28,
  kInt4 = 29,
  kUInt4 = 30,
  // TensorFlow lacks the rest.
  kFloat8E8M0Fnu = 1000,
  kFloat4E2M1Fn = 1001,  // Read as one value in each byte, like the 4-bit integers.
  kFloat6E2M3Fn = 1002,  // These two are listed but not decoded.
  kFloat6E3M2Fn = 1003,
};

enum class DTypeKind : std::uint8_t {
  kFloat,
  kSigned,
  kUnsigned,
  kBool,
  kComplex,
  kString,
  kOpaque
};

// TensorFlow's name, or "unknown(57)".
std::string DTypeName(DType dtype);

std::optional<DType> DTypeNamed(std::string_view name);
DTypeKind KindOf(DType dtype);

// Bytes per element; 0 for strings and opaque types, whose elements vary in size.
int WidthOf(DType dtype);

inline bool IsNumeric(DType dtype) { return WidthOf(dtype) > 0; }

// Bool and quantized types included.
bool IsInteger(DType dtype);

}  // namespace ckptscope
