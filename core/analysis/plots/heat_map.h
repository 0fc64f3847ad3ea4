#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/analysis/matrix.h"

namespace ckptscope {

// A window of a matrix, downsampled to a grid. A cell that covers several elements shows the most
// extreme: NaN, or else the value farthest from the typical value. So no outlier is averaged away.
struct HeatMap {
  Division rows;
  Division columns;
  std::vector<std::optional<double>> cells;  // Row by row; none where nothing is stored.

  const std::optional<double>& CellAt(int64_t row, int64_t column) const {
    return cells[(row * columns.count()) + column];
  }
  bool IsExact() const { return rows.part_size() == 1 && columns.part_size() == 1; }
};

absl::StatusOr<HeatMap> ComputeHeatMap(const Checkpoint& checkpoint, TensorId tensor,
                                       const MatrixWindow& window, int most_rows, int most_columns,
                                       const Work& work = {});

}  // namespace ckptscope
