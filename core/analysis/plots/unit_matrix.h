#pragma once

#include "core/tensor/assembled.h"

namespace ckptscope {

// A matrix with a row for each item of the first axis, which is a filter of a PyTorch convolution.
TensorHandle FlattenedToRows(const TensorHandle& tensor);

// Turns an index into that matrix into one into the tensor. Any other index stays as it is.
Index IndexBeforeFlattening(const Shape& shape, const Index& index);

}  // namespace ckptscope
