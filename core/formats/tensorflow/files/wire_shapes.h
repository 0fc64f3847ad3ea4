#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/tensor/shape.h"

namespace ckptscope {

namespace wire {
class Shape;
class Slice;
}  // namespace wire

// Shapes and slices from a file, checked. Both checkpoint formats spell them alike.

constexpr int kHighestRank = 254;  // TensorFlow's own limit.

std::optional<Shape> DecodeShape(const wire::Shape& shape);
std::optional<Box> DecodeSlice(const wire::Slice& slice, const Shape& shape);

// The table key under which a slice of the tensor `name` is stored.
std::string SliceKey(std::string_view name, const wire::Slice& slice);
inline bool IsSliceKey(std::string_view key) { return key.starts_with('\0'); }

bool AnyOverlap(std::span<const Box> slices);

// For a tensor whose entry in the index `path` cannot be true.
absl::Status BadEntry(std::string_view path, std::string_view key, std::string_view what);

}  // namespace ckptscope
