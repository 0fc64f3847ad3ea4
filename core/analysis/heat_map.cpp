#include "core/analysis/heat_map.h"

#include <algorithm>
#include <bit>

namespace ckptscope {
namespace {

// A double's bits with the sign moved to the bottom order by magnitude, and put NaN last.
using Rank = uint64_t;

Rank RankOf(double value) { return std::rotl(std::bit_cast<uint64_t>(value), 1); }
double ValueOf(Rank rank) { return std::bit_cast<double>(std::rotr(rank, 1)); }

std::optional<Rank> MostExtreme(const MatrixTile& tile, int64_t first, int64_t count) {
  if (tile.gaps.empty()) {
    Rank best = 0;
    for (const double value : tile.values.subspan(first, count))
      best = std::max(best, RankOf(value));
    return best;
  }
  std::optional<Rank> best;
  for (int64_t at = first; at < first + count; ++at) {
    if (!tile.gaps[at]) best = std::max(best.value_or(0), RankOf(tile.values[at]));
  }
  return best;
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
  std::vector<std::optional<Rank>> cells;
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
      *cell = std::max(*cell, MostExtreme(tile, (row * columns.length) + from, to - from));
    }
  }
  return patch;
}

void Apply(const Patch& patch, HeatMap& map) {
  auto rank = patch.cells.begin();
  for (int64_t row = patch.rows.start; row < patch.rows.end(); ++row) {
    const auto cells = std::span(map.cells).subspan(
        (row * map.columns.count()) + patch.columns.start, patch.columns.length);
    for (std::optional<double>& cell : cells) {
      const std::optional<Rank> found = *rank++;
      if (found && (!cell || *found > RankOf(*cell))) cell = ValueOf(*found);
    }
  }
}

}  // namespace

absl::StatusOr<HeatMap> ComputeHeatMap(const Checkpoint& checkpoint, TensorId tensor,
                                       const MatrixWindow& window, int most_rows, int most_columns,
                                       const Work& work) {
  HeatMap map{.rows = Division::IntoAtMost(window.rows, most_rows),
              .columns = Division::IntoAtMost(window.columns, most_columns)};
  map.cells.resize(map.rows.count() * map.columns.count());
  CKPT_RETURN_IF_ERROR(ScanMatrix(checkpoint, tensor, window, MatrixAxis::kRows, work,
                                  [&](const MatrixTile& tile) -> MergeStep {
                                    return [&map, patch = Reduce(tile, map)] { Apply(patch, map); };
                                  }));
  return map;
}

}  // namespace ckptscope
