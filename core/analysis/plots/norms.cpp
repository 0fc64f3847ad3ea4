#include "core/analysis/plots/norms.h"

#include <algorithm>

#include "core/analysis/wide_sum.h"

namespace ckptscope {
namespace {

// Sums of squares per row or column, for one tile or for consecutive tiles that share those lines.
struct LineSums {
  std::vector<WideSum> squares;
  std::vector<bool> is_stored;
};

LineSums SumSquares(const MatrixTile& tile, MatrixAxis axis) {
  const int64_t rows = tile.window.rows.length;
  const int64_t columns = tile.window.columns.length;
  const bool by_row = axis == MatrixAxis::kRows;
  LineSums sums;
  sums.squares.resize(by_row ? rows : columns);
  sums.is_stored.resize(sums.squares.size(), tile.gaps.empty());
  for (int64_t row = 0; row < rows; ++row) {
    const auto values = tile.values.subspan(row * columns, columns);
    if (by_row) {
      WideSum sum = 0;
      for (const WideSum value : values) sum += value * value;
      sums.squares[row] = sum;
    } else {
      for (int64_t i = 0; i < columns; ++i) sums.squares[i] += WideSum{values[i]} * values[i];
    }
  }
  for (int64_t at = 0; at < std::ssize(tile.gaps); ++at) {
    if (!tile.gaps[at]) sums.is_stored[by_row ? at / columns : at % columns] = true;
  }
  return sums;
}

void Accumulate(const LineSums& part, LineSums& total) {
  total.squares.resize(part.squares.size());
  total.is_stored.resize(part.squares.size());
  for (size_t i = 0; i < part.squares.size(); ++i) {
    total.squares[i] += part.squares[i];
    if (part.is_stored[i]) total.is_stored[i] = true;
  }
}

void AddFinishedLines(const LineSums& sums, int64_t first_line, Norms& norms) {
  for (int64_t i = 0; i < std::ssize(sums.squares); ++i) {
    if (!sums.is_stored[i]) continue;
    const auto norm = static_cast<double>(std::sqrt(sums.squares[i]));
    norms.groups[norms.lines.PartOf(first_line + i)].Add(first_line + i, norm);
    norms.all.Add(first_line + i, norm);
  }
}

}  // namespace

void NormGroup::Add(int64_t line, double norm) {
  if (!std::isfinite(norm)) {
    ++non_finite;
    return;
  }
  ++finite;
  if (norm == 0) ++zero;
  if (norm > max) largest_line = line;
  min = std::min(min, norm);
  max = std::max(max, norm);
}

absl::StatusOr<Norms> ComputeNorms(const Checkpoint& checkpoint, TensorId tensor, MatrixAxis axis,
                                   Extent lines, int most_groups, const Work& work) {
  const auto along = axis == MatrixAxis::kRows ? &MatrixWindow::rows : &MatrixWindow::columns;
  const auto across = axis == MatrixAxis::kRows ? &MatrixWindow::columns : &MatrixWindow::rows;
  MatrixWindow window = WholeMatrix(checkpoint.tensor(tensor).shape);
  window.*along = lines;

  Norms norms{.axis = axis, .lines = Division::IntoAtMost(lines, most_groups)};
  norms.groups.resize(norms.lines.count());
  LineSums unfinished;
  CKPT_RETURN_IF_ERROR(
      ScanMatrix(checkpoint, tensor, window, axis, work, [&](const MatrixTile& tile) -> MergeStep {
        return [&, part = tile.window, sums = SumSquares(tile, axis)] {
          Accumulate(sums, unfinished);
          if ((part.*across).end() == (window.*across).end()) {
            AddFinishedLines(std::exchange(unfinished, {}), (part.*along).start, norms);
          }
        };
      }));
  return norms;
}

}  // namespace ckptscope
