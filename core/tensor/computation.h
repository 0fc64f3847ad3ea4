#pragma once

#include <functional>

#include "core/tensor/assembled.h"
#include "core/tensor/region.h"

namespace ckptscope {

// The building blocks of tensors that are computed as they are read.

// A tensor's dtype, shape and slices.
TensorInfo LayoutOf(DType dtype, const Shape& shape);

// Fills `out` with the elements of a box, in row-major order. It is called from several threads.
using Compute = std::function<absl::Status(const Box& box, std::span<std::byte> out)>;

// A RowSources gives the source of each row of a tensor that only selects rows from other tensors.
// The map keeps the source tensors alive.
struct RowOrigin {
  const TensorHandle* tensor = nullptr;
  int64_t row = 0;
};
using RowSources = std::function<RowOrigin(int64_t row)>;

// A numeric tensor with the key, dtype, shape and slices of `info`. `compute` reads only `inputs`,
// and keeps them alive.
TensorHandle Computed(TensorInfo info, std::span<const TensorHandle> inputs, Compute compute,
                      RowSources row_map = {});
// Returns null unless the tensor was created with a RowSources.
const RowSources* RowSourcesOf(const TensorHandle& tensor);
TensorHandle ComputedText(TensorInfo info, std::string text);

absl::StatusOr<Region> ReadBox(const TensorHandle& tensor, const Box& box);
absl::StatusOr<std::vector<double>> ReadDoubles(const TensorHandle& tensor, const Box& box);
absl::Status ReadInto(const TensorHandle& tensor, const Box& box, std::span<std::byte> out);

// Visits each run of `part` along the last axis, with its place in `part` and in `whole`.
void ForEachLine(const Box& part, const Box& whole,
                 absl::FunctionRef<void(int64_t in_part, int64_t in_whole, int64_t length)> visit);

}  // namespace ckptscope
