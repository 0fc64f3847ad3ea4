#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/edit/computed/mover.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// Numeric tensors whose elements are those of others, bit for bit, in other places. Like those of
// computed.h, they are worked out as they are read.

// The same values in other slices.
TensorHandle Resliced(const TensorHandle& values, const TensorInfo& layout);
// `count` slices along `axis`, as TensorFlow's partitioners make them: the first are the longer.
std::vector<Box> EvenSlices(const Shape& shape, size_t axis, int64_t count);

// `background`, with `values` in its place within `boxes`.
TensorHandle Overlaid(const TensorHandle& background, const TensorHandle& values,
                      std::vector<Box> boxes);

// `background`, with items of `values` moved into it along `axis`. Their other axes agree.
TensorHandle Rearranged(const TensorHandle& background, const TensorHandle& values, size_t axis,
                        std::shared_ptr<const Moves> moves);

// Ones in the rows that `moves` fill, and zeros in the others.
TensorHandle MovedRowsMask(const TensorInfo& layout, std::shared_ptr<const Moves> moves);

// Rows `rows.start`, then every `stride`th, `rows.length` in all.
TensorHandle RowsOf(const TensorHandle& values, Extent rows, int64_t stride = 1);

// Row r is row r / n of part r % n. The parts have the lengths that this implies.
TensorHandle Interleaved(const std::vector<TensorHandle>& parts);
// Each part below the one before it.
TensorHandle Stacked(const std::vector<TensorHandle>& parts);
// With its axes in reverse.
TensorHandle Transposed(const TensorHandle& values);

}  // namespace ckptscope
