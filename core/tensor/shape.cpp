#include "core/tensor/shape.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ckptscope {

bool IsValidShape(const Shape& shape) {
  constexpr size_t kHighestRank = 254;  // TensorFlow's own limit.
  int64_t bytes = 16;                   // The widest dtype.
  return shape.size() <= kHighestRank && std::ranges::all_of(shape, [&](int64_t size) {
           return size >= 0 && !__builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes);
         });
}

int64_t ElementCount(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

int64_t ElementCount(const Box& box) {
  int64_t count = 1;
  for (const Extent& extent : box) count *= extent.length;
  return count;
}

Box WholeBox(const Shape& shape) {
  Box box;
  for (const int64_t size : shape) box.push_back({0, size});
  return box;
}

Shape ShapeOf(const Box& box) {
  Shape shape;
  for (const Extent& extent : box) shape.push_back(extent.length);
  return shape;
}

std::optional<Box> Intersect(const Box& a, const Box& b) {
  Box common;
  for (size_t axis = 0; axis < a.size(); ++axis) {
    const int64_t start = std::max(a[axis].start, b[axis].start);
    const int64_t end = std::min(a[axis].end(), b[axis].end());
    if (start >= end) return std::nullopt;
    common.push_back({start, end - start});
  }
  return common;
}

bool FitsIn(const Box& box, const Shape& shape) {
  return std::ranges::equal(box, shape, [](const Extent& extent, int64_t size) {
    return extent.start >= 0 && extent.length >= 0 && extent.start <= size &&
           extent.length <= size - extent.start;
  });
}

Index IndexAt(const Shape& shape, int64_t offset) {
  Index index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = offset % shape[axis];
    offset /= shape[axis];
  }
  return index;
}

int64_t OffsetOf(const Shape& shape, const Index& index) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) offset = (offset * shape[axis]) + index[axis];
  return offset;
}

std::string FormatShape(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

}  // namespace ckptscope
