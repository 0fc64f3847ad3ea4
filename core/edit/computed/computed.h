#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/tensor/assembled.h"
#include "core/tensor/computation.h"
#include "core/tensor/float_cast.h"

namespace ckptscope {

// Tensors that are computed on read, one box at a time, so that no tensor is ever fully in memory.
// All except Text are numeric. Tensors that only move values are in rearranged.h.

TensorHandle Constant(const TensorInfo& layout, double value);
TensorHandle Repeated(const TensorInfo& layout, std::vector<std::byte> element);

// A position's value depends only on `seed`. TensorFlow's truncated normal is cut off at two
// deviations.
TensorHandle RandomNormal(const TensorInfo& layout, double deviation, uint64_t seed,
                          double cutoff = 2);
TensorHandle RandomUniform(const TensorInfo& layout, double limit, uint64_t seed);
// Returns the same seed on every machine.
uint64_t SeedOf(std::string_view name);

// A tensor backed by `values`, which must fit in memory.
TensorHandle FromValues(DType dtype, const Shape& shape, std::vector<double> values);
// Broadcasts `values` along `axis`.
TensorHandle Broadcast(const TensorInfo& layout, size_t axis, std::vector<double> values);
TensorHandle Text(std::string value);

// Whether both dtypes are floating-point, or both are integers.
bool CanCast(DType from, DType to);
// Accepts what CanCast allows, and also integer to float. Reading a value that does not fit fails,
// with an error that contains `name`, or the key if `name` is empty.
TensorHandle Cast(TensorHandle values, DType dtype, std::string_view name = {},
                  Overflow overflow = Overflow::kFails);

// Returns a - b as float64, over the overlap of the shapes, which must have the same rank.
TensorHandle Subtracted(const TensorHandle& a, const TensorHandle& b);

// Returns a + b in the layout of a. The shapes must agree.
TensorHandle Added(const TensorHandle& a, const TensorHandle& b);

struct MeanTerm {
  TensorHandle values;
  double weight = 1;
  TensorHandle presence;  // If given: 1 where the term counts, and 0 where `values` is zero.
};
// A weighted mean, summed in double, or in a wider type for float64.
TensorHandle Mean(const TensorInfo& layout, std::vector<MeanTerm> terms);

// Adds `amount` to every int64 that is not `except`. A result equal to `except` is reduced by one.
TensorHandle Shifted(const TensorHandle& values, int64_t amount, int64_t except);
// Replaces `from` with `to` in an int64 tensor.
TensorHandle Substituted(const TensorHandle& values, int64_t from, int64_t to);
TensorHandle WithoutNonFinite(const TensorHandle& values, std::vector<std::byte> replacement);

}  // namespace ckptscope
