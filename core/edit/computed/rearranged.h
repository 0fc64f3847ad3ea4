#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/edit/computed/mover.h"
#include "core/tensor/assembled.h"
#include "core/tensor/layout.h"

namespace ckptscope {

// Numeric tensors that move the elements of other tensors without changing any bit. Like the
// tensors in computed.h, they are computed on read.

// Returns the same values with the slices of `layout`.
TensorHandle Resliced(const TensorHandle& values, const TensorInfo& layout);
// Returns `count` slices along `axis`. As with TensorFlow's partitioners, longer slices come first.
std::vector<Box> EvenSlices(const Shape& shape, size_t axis, int64_t count);

// Returns `values` inside `boxes`, and `background` elsewhere.
TensorHandle Overlaid(const TensorHandle& background, const TensorHandle& values,
                      std::vector<Box> boxes);

// Returns `background` with items of `values` moved into it along `axis`. Other axes must agree.
TensorHandle Rearranged(const TensorHandle& background, const TensorHandle& values, size_t axis,
                        std::shared_ptr<const Moves> moves);

// Ones in the rows that `moves` fill, and zeros in the others.
TensorHandle MovedRowsMask(const TensorInfo& layout, std::shared_ptr<const Moves> moves);

// Selects `rows.length` rows, starting at `rows.start`, in steps of `stride`.
TensorHandle RowsOf(const TensorHandle& values, Extent rows, int64_t stride = 1);

// Row r is row r / n of part r % n. The parts have the lengths that this implies.
TensorHandle Interleaved(const std::vector<TensorHandle>& parts);
// Concatenates the parts along axis 0.
TensorHandle Stacked(const std::vector<TensorHandle>& parts);
// Has that item of `values` at every place along `axis`. The other axes must agree.
TensorHandle RepeatedItem(const TensorInfo& layout, const TensorHandle& values, size_t axis,
                          int64_t item);

}  // namespace ckptscope
