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

// Decodes and validates shapes and slices from a file. V1 and V2 encode them in the same way.

constexpr int kHighestRank = 254;  // TensorFlow's own limit.

std::optional<Shape> DecodeShape(const wire::Shape& shape);
std::optional<Box> DecodeSlice(const wire::Slice& slice, const Shape& shape);

// The index key under which a slice of the tensor `name` is stored.
std::string SliceKey(std::string_view name, const wire::Slice& slice);
inline bool IsSliceKey(std::string_view key) { return key.starts_with('\0'); }

// The error for a tensor whose entry in the index at `path` is invalid.
absl::Status BadEntry(std::string_view path, std::string_view key, std::string_view what);

}  // namespace ckptscope
