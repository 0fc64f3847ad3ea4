#include "core/tensor/plane.h"

namespace ckptscope {

Plane Plane::Of(const Shape& shape) {
  Plane plane{.shape = shape, .held = Index(shape.size(), 0)};
  if (shape.size() == 1) plane.row_axis = 0;
  if (shape.size() > 1) {
    plane.row_axis = shape.size() - 2;
    plane.column_axis = shape.size() - 1;
  }
  return plane;
}

Index Plane::IndexOf(int64_t row, int64_t column) const {
  Index index = held;
  if (row_axis) index[*row_axis] = row;
  if (column_axis) index[*column_axis] = column;
  return index;
}

Box Plane::BoxOf(Extent own_rows, Extent own_columns) const {
  Box box;
  for (const int64_t position : held) box.push_back({position, 1});
  if (row_axis) box[*row_axis] = own_rows;
  if (column_axis) box[*column_axis] = own_columns;
  return box;
}

absl::StatusOr<PlanePart> PlanePart::Read(const Checkpoint& checkpoint, TensorId tensor,
                                          const Plane& plane, Extent rows, Extent columns,
                                          int64_t max_string_bytes) {
  const Box box = plane.BoxOf(rows, columns);
  PlanePart part;
  part.rows_ = rows;
  part.columns_ = columns;
  part.is_transposed_ = plane.column_axis && plane.column_axis < plane.row_axis;
  CKPT_ASSIGN_OR_RETURN(part.region_, ReadRegion(checkpoint, tensor, box, max_string_bytes));
  return part;
}

std::optional<int64_t> PlanePart::PositionOf(int64_t row, int64_t column) const {
  if (!rows_.Contains(row) || !columns_.Contains(column)) return std::nullopt;
  row -= rows_.start;
  column -= columns_.start;
  return is_transposed_ ? (column * rows_.length) + row : (row * columns_.length) + column;
}

std::string PlanePart::ToText() const {
  std::string text;
  for (int64_t row = rows_.start; row < rows_.end(); ++row) {
    if (row > rows_.start) text += '\n';
    for (int64_t column = columns_.start; column < columns_.end(); ++column) {
      if (column > columns_.start) text += '\t';
      const std::optional<int64_t> position = PositionOf(row, column);
      if (position && region_.IsStored(*position))
        text += region_.Format(*position, Precision::kExact);
    }
  }
  return text;
}

}  // namespace ckptscope
