#include "core/analysis/plots/unit_matrix.h"

#include "core/base/status.h"
#include "core/tensor/layout.h"

namespace ckptscope {

TensorHandle FlattenedToRows(const TensorHandle& tensor) {
  const Shape& shape = tensor.info().shape;
  return Reshaped(tensor, {shape.front(), ElementCount(Shape(shape.begin() + 1, shape.end()))});
}

Index IndexBeforeFlattening(const Shape& shape, const Index& index) {
  if (index.size() != 2 || shape.size() <= 2) return index;
  Index whole(shape.size(), index.front());
  int64_t column = index.back();
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    whole[axis] = column % shape[axis];
    column /= shape[axis];
  }
  return whole;
}

}  // namespace ckptscope
