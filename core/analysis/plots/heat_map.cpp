#include "core/analysis/plots/heat_map.h"

#include <algorithm>
#include <cmath>

namespace ckptscope {
namespace {

// The range of the values that one heat map cell covers.
struct CellRange {
  double min = HUGE_VAL;
  double max = -HUGE_VAL;
  bool has_nan = false;

  void Add(double value) { Merge({value, value, std::isnan(value)}); }
  // A comparison with NaN is false, which leaves the bounds as they are.
  void Merge(const CellRange& other) {
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    has_nan |= other.has_nan;
  }
  std::optional<double> FarthestFrom(double centre) const {
    if (has_nan) return NAN;
    if (min > max) return std::nullopt;
    return centre - min > max - centre ? min : max;
  }
};

CellRange CellRangeOf(const MatrixTile& tile, int64_t first, int64_t count) {
  CellRange spread;
  for (int64_t at = first; at < first + count; ++at) {
    if (tile.gaps.empty() || !tile.gaps[at]) spread.Add(tile.values[at]);
  }
  return spread;
}

// Returns the median of the cells' midpoints, which is robust to outliers.
double CentreOf(const std::vector<CellRange>& cells) {
  std::vector<double> middles;
  for (const CellRange& cell : cells) {
    if (const double middle = (cell.min / 2) + (cell.max / 2); std::isfinite(middle))
      middles.push_back(middle);
  }
  if (middles.empty()) return 0;
  const auto median = middles.begin() + (std::ssize(middles) / 2);
  std::ranges::nth_element(middles, median);
  return *median;
}

// The parts of `division` that `extent` touches.
Extent PartsUnder(const Division& division, Extent extent) {
  const int64_t first = division.PartOf(extent.start);
  return {first, division.PartOf(extent.end() - 1) - first + 1};
}

// The cells that one tile touches.
struct Patch {
  Extent rows;
  Extent columns;
  std::vector<CellRange> cells;
};

Patch Reduce(const MatrixTile& tile, const HeatMap& map) {
  const auto [rows, columns] = tile.window;
  Patch patch{.rows = PartsUnder(map.rows, rows), .columns = PartsUnder(map.columns, columns)};
  patch.cells.resize(patch.rows.length * patch.columns.length);
  for (int64_t row = 0; row < rows.length; ++row) {
    auto cell = patch.cells.begin() +
                ((map.rows.PartOf(rows.start + row) - patch.rows.start) * patch.columns.length);
    for (int64_t part = patch.columns.start; part < patch.columns.end(); ++part, ++cell) {
      const Extent covered = map.columns.Part(part);
      const int64_t from = std::max(covered.start, columns.start) - columns.start;
      const int64_t to = std::min(covered.end(), columns.end()) - columns.start;
      cell->Merge(CellRangeOf(tile, (row * columns.length) + from, to - from));
    }
  }
  return patch;
}

void Apply(const Patch& patch, int64_t columns, std::vector<CellRange>& cells) {
  auto found = patch.cells.begin();
  for (int64_t row = patch.rows.start; row < patch.rows.end(); ++row) {
    for (CellRange& cell :
         std::span(cells).subspan((row * columns) + patch.columns.start, patch.columns.length))
      cell.Merge(*found++);
  }
}

}  // namespace

absl::StatusOr<HeatMap> ComputeHeatMap(const Checkpoint& checkpoint, TensorId tensor,
                                       const MatrixWindow& window, int most_rows, int most_columns,
                                       const Work& work) {
  HeatMap map{.rows = Division::IntoAtMost(window.rows, most_rows),
              .columns = Division::IntoAtMost(window.columns, most_columns)};
  std::vector<CellRange> spreads(map.rows.count() * map.columns.count());
  CKPT_RETURN_IF_ERROR(ScanMatrix(checkpoint, tensor, window, MatrixAxis::kRows, work,
                                  [&](const MatrixTile& tile) -> MergeStep {
                                    return [&, patch = Reduce(tile, map)] {
                                      Apply(patch, map.columns.count(), spreads);
                                    };
                                  }));
  const double centre = CentreOf(spreads);
  for (const CellRange& spread : spreads) map.cells.push_back(spread.FarthestFrom(centre));
  return map;
}

}  // namespace ckptscope
