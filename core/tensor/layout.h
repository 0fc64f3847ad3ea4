#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/tensor/assembled.h"

namespace ckptscope {

// One change to where a tensor's elements lie. No bit of an element changes.
struct LayoutStep {
  enum class Kind : std::uint8_t {
    kPermute,  // The numbers are the old axes in their new order.
    kReshape,  // The numbers are the new shape.
    kRows      // The numbers are the start and the length of each run of rows that is kept.
  };

  Kind kind = Kind::kPermute;
  Shape numbers;

  bool operator==(const LayoutStep&) const = default;
};
using LayoutSteps = std::vector<LayoutStep>;

// The steps must fit the shape.
Shape ShapeAfter(Shape shape, std::span<const LayoutStep> steps);

// These take numeric tensors, and compute their result as it is read.
TensorHandle LaidOut(TensorHandle values, std::span<const LayoutStep> steps);
TensorHandle Reshaped(const TensorHandle& values, const Shape& shape);
// Reverses the order of the axes.
TensorHandle Transposed(const TensorHandle& values);
// Has `rows` rows, of which row r is row `source_of(r)` of `values`.
TensorHandle WithRowsFrom(const TensorHandle& values, int64_t rows,
                          std::function<int64_t(int64_t)> source_of);

}  // namespace ckptscope
