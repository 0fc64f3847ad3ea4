#pragma once

#include "core/storage/file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Where the elements of an array lie in a file. Everything is counted in elements.
struct StridedArray {
  int64_t offset = 0;
  Shape shape;
  Shape strides;

  static StridedArray RowMajor(Shape shape);
  bool IsRowMajor() const;
  // One past the last element that it uses. None if that is negative or overflows.
  std::optional<int64_t> End() const;
  // Fills `out` with the elements from `first` on, in row-major order.
  absl::Status Read(const File& file, size_t width, int64_t first, std::span<std::byte> out) const;

  bool operator==(const StridedArray&) const = default;
};

// Gives each half of the `packed` bytes a byte of its own, the low half first, after `skipped`
// halves.
void UnpackNibbles(std::span<const std::byte> packed, size_t skipped, std::span<std::byte> out);

}  // namespace ckptscope
