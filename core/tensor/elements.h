#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <absl/numeric/int128.h>
#include <absl/status/statusor.h>

#include "core/tensor/dtype.h"

namespace ckptscope {

// Conversions of numeric elements. Elements are little-endian and need no alignment.

// `out` has room for every element. Complex numbers give their magnitude, and integers beyond 2^53
// are rounded.
void ToDoubles(DType dtype, std::span<const std::byte> elements, std::span<double> out);
double ToDouble(DType dtype, const std::byte* element);

// The reverse of ToDoubles. Floats round to nearest, ties to even, and overflow to infinity, or to
// NaN if the dtype has no infinity. Integers must fit. Complex numbers get a zero imaginary part.
void FromDoubles(DType dtype, std::span<const double> values, std::span<std::byte> out);

// Exact, for any dtype that IsInteger.
absl::int128 ToInteger(DType dtype, const std::byte* element);
// Returns false if the value does not fit the dtype.
bool FromInteger(DType dtype, absl::int128 value, std::byte* element);
std::string FormatInteger(absl::int128 value);

// "0.5", "1e6", "nan", "true". A float is rounded, but never to zero or infinity; an integer must
// fit exactly.
absl::StatusOr<std::vector<std::byte>> ParseElement(DType dtype, std::string_view text);

// The dtype of each half of a complex number.
DType PartOfComplex(DType dtype);

enum class Precision : std::uint8_t { kRounded, kExact };

// "0.25", "-7", "true", "1.5-2j". Integers are always exact.
std::string FormatElement(DType dtype, const std::byte* element, Precision precision);

// Formats a value that came from `dtype`, with only the digits needed to identify the value.
std::string FormatExactAs(DType dtype, double value);

// Converts between big- and little-endian in place.
void SwapByteOrder(DType dtype, std::span<std::byte> elements);

}  // namespace ckptscope
