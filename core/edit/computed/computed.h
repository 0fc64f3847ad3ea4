#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/tensor/assembled.h"

namespace ckptscope {

// Tensors that are worked out as they are read, a box at a time, so that none is ever held whole.
// All but Text are numeric. Those that only move values are in rearranged.h.

// A tensor's dtype, shape and slices.
TensorInfo LayoutOf(DType dtype, const Shape& shape);

TensorHandle Constant(const TensorInfo& layout, double value);
TensorHandle Repeated(const TensorInfo& layout, std::vector<std::byte> element);

// A position's value depends only on `seed`. TensorFlow's truncated normal is cut off at two
// deviations.
TensorHandle RandomNormal(const TensorInfo& layout, double deviation, uint64_t seed,
                          double cutoff = 2);
TensorHandle RandomUniform(const TensorInfo& layout, double limit, uint64_t seed);
// The same on every machine.
uint64_t SeedOf(std::string_view name);

// For values that are few enough to hold.
TensorHandle Held(DType dtype, const Shape& shape, std::vector<double> values);
// Every item along `axis` holds `values`.
TensorHandle Spread(const TensorInfo& layout, size_t axis, std::vector<double> values);
TensorHandle Text(std::string value);

// Between floating-point types, or between integers.
bool CanCast(DType from, DType to);
// Also from an integer to a float. Reading fails at a value that does not fit, with an
// error that gives `name`, or else the key.
TensorHandle Cast(TensorHandle values, DType dtype, std::string_view name = {});

// `a` less `b` as float64, over the overlap of their shapes, which have one rank.
TensorHandle Subtracted(const TensorHandle& a, const TensorHandle& b);

struct MeanTerm {
  TensorHandle values;
  double weight = 1;
  TensorHandle presence;  // If given: 1 where the term counts, and 0 where `values` is zero.
};
// Summed in double, or for float64 in a wider type.
TensorHandle Mean(const TensorInfo& layout, std::vector<MeanTerm> terms);

// Adds `amount` to every int64 but those equal to `except`. One that would become so gets one less.
TensorHandle Shifted(const TensorHandle& values, int64_t amount, int64_t except);
// Of int64.
TensorHandle Substituted(const TensorHandle& values, int64_t from, int64_t to);
TensorHandle WithoutNonFinite(const TensorHandle& values, std::vector<std::byte> replacement);

}  // namespace ckptscope
