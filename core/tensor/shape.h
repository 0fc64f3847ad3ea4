#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <absl/container/inlined_vector.h>

namespace ckptscope {

// The size of each axis; none for a scalar. Elements are in row-major order.
using Shape = absl::InlinedVector<int64_t, 2>;

// A position on each axis.
using Index = Shape;

// A run of positions on one axis.
struct Extent {
  int64_t start = 0;
  int64_t length = 0;

  int64_t end() const { return start + length; }
  bool Contains(int64_t position) const { return position >= start && position < end(); }
  bool operator==(const Extent&) const = default;
};

// A part of a tensor: an extent on each axis.
using Box = absl::InlinedVector<Extent, 2>;

// Whether no size is negative and the tensor's bytes, in any dtype, can be counted in 63 bits.
bool IsValidShape(const Shape& shape);

// These take valid shapes, and boxes within them.
int64_t ElementCount(const Shape& shape);
int64_t ElementCount(const Box& box);
Box WholeBox(const Shape& shape);
Shape ShapeOf(const Box& box);
std::optional<Box> Intersect(const Box& a, const Box& b);
bool FitsIn(const Box& box, const Shape& shape);

// The index of the element at row-major position `offset`, and the reverse.
Index IndexAt(const Shape& shape, int64_t offset);
int64_t OffsetOf(const Shape& shape, const Index& index);

// "[16, 8]", or "[]" for a scalar. Also formats an Index.
std::string FormatShape(const Shape& shape);

}  // namespace ckptscope
