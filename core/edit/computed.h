#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/tensor/assembled.h"

namespace ckptscope {

// Tensors that are worked out as they are read, a box at a time, so that none is ever held whole.
// All but Text are numeric.

// A tensor's dtype, shape and slices.
TensorInfo LayoutOf(DType dtype, const Shape& shape);

TensorHandle Constant(const TensorInfo& layout, double value);
// Cut off at two deviations, as TensorFlow's truncated normal is. A position's value depends only
// on `seed`.
TensorHandle RandomNormal(const TensorInfo& layout, double deviation, uint64_t seed);
// For values that are few enough to hold.
TensorHandle Held(DType dtype, const Shape& shape, std::vector<double> values);
TensorHandle Text(std::string value);

// Between floating-point types, or between integers.
bool CanCast(DType from, DType to);
// Reading fails at a value that does not fit.
TensorHandle Cast(TensorHandle values, DType dtype);
// `a` less `b` as float64, over the overlap of their shapes, which have one rank.
TensorHandle Subtracted(TensorHandle a, TensorHandle b);
// The same values in other slices.
TensorHandle Resliced(TensorHandle values, const TensorInfo& layout);
// Adds `amount` to every int64 but those equal to `except`.
TensorHandle Shifted(TensorHandle values, int64_t amount, int64_t except);
// `background`, with `values` in its place within `boxes`.
TensorHandle Overlaid(TensorHandle background, TensorHandle values, std::vector<Box> boxes);

// Neighbouring positions that come from neighbouring ones.
struct Move {
  int64_t to = 0;
  int64_t from = 0;
  int64_t length = 0;
};
// In rising order of `to`.
using Moves = std::vector<Move>;

// Extends the last move if it can.
void AddMove(Moves& moves, Move move);

// `background`, with items of `values` moved into it along `axis`. Their other axes agree.
TensorHandle Rearranged(TensorHandle background, TensorHandle values, size_t axis,
                        std::shared_ptr<const Moves> moves);

}  // namespace ckptscope
