#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/tensor/region.h"

namespace ckptscope {

// A tensor viewed as a grid. Up to two axes give the rows and columns; the other axes are fixed.
struct Plane {
  Shape shape;
  std::optional<size_t> row_axis;
  std::optional<size_t> column_axis;
  Index held;  // The fixed position on each axis; ignored for the row and column axes.

  // Uses the last two axes. A vector becomes one column.
  static Plane Of(const Shape& shape);

  int64_t rows() const { return row_axis ? shape[*row_axis] : 1; }
  int64_t columns() const { return column_axis ? shape[*column_axis] : 1; }
  Index IndexOf(int64_t row, int64_t column) const;
  Box BoxOf(Extent own_rows, Extent own_columns) const;
};

// The values in a rectangle of a plane.
class PlanePart {
 public:
  static absl::StatusOr<PlanePart> Read(const Checkpoint& checkpoint, TensorId tensor,
                                        const Plane& plane, Extent rows, Extent columns,
                                        int64_t max_string_bytes);

  Extent rows() const { return rows_; }
  Extent columns() const { return columns_; }
  const Region& region() const { return region_; }
  // Returns the cell's position in region(), or nullopt if the cell is outside the rectangle.
  std::optional<int64_t> PositionOf(int64_t row, int64_t column) const;

  // Exact values, with tabs between columns and line ends between rows.
  std::string ToText() const;

 private:
  Extent rows_;
  Extent columns_;
  bool is_transposed_ = false;
  Region region_;
};

}  // namespace ckptscope
