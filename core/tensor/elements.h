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

// What the bytes of numeric elements mean. They are little-endian and need no alignment.

// `out` has room for every element. Complex numbers give their magnitude, and integers beyond 2^53
// are rounded.
void ToDoubles(DType dtype, std::span<const std::byte> elements, std::span<double> out);
double ToDouble(DType dtype, const std::byte* element);

// The reverse. Floats round to the nearest, ties to even, and overflow to infinity, or to NaN if
// they have none. Integers must fit. A complex number gets no imaginary part.
void FromDoubles(DType dtype, std::span<const double> values, std::span<std::byte> out);

// Exact, for any dtype that IsInteger.
absl::int128 ToInteger(DType dtype, const std::byte* element);
// False if it does not fit.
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

// A value that an element of `dtype` held, with no more digits than tell it apart.
std::string FormatExactAs(DType dtype, double value);

// Converts between big- and little-endian in place.
void SwapByteOrder(DType dtype, std::span<std::byte> elements);

}  // namespace ckptscope
