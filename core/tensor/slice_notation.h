#pragma once

#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/tensor/shape.h"

namespace ckptscope {

// Parts of a tensor as NumPy users write them. Brackets are optional, and negative positions count
// from the end.

struct Selection {
  Box box;
  Shape shape;  // The box's shape, without the axes that were given as a single position.
};

// "2:5,:", "-1", "...,0". Axes left out are whole; as in NumPy, ranges are clipped to the shape.
absl::StatusOr<Selection> ParseSelection(std::string_view text, const Shape& shape);

// One element: "3, 17". Axes left out are at 0.
absl::StatusOr<Index> ParseIndex(std::string_view text, const Shape& shape);

// "[2:5, 0:8]".
std::string FormatBox(const Box& box);

}  // namespace ckptscope
