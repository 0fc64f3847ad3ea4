#pragma once

#include <vector>

#include "core/analysis/plots/histogram.h"
#include "core/embeddings/row_table.h"

namespace ckptscope {

// For each row of a table, whether it is chosen. An empty mask chooses all of them.
using RowMask = std::vector<bool>;
inline bool IsChosen(const RowMask& mask, int64_t row) { return mask.empty() || mask[row]; }

// The rows with `text` in their id or in any column of their labels, in any case.
RowMask SearchRows(const RowTable& table, std::string_view text);
RowMask RowsInGroup(const RowColumn& column, uint32_t group);

// Lists the chosen rows. Those with an empty cell come last in both directions. Cancelled work
// leaves them partly sorted.
std::vector<int64_t> SortRows(const RowTable& table, const RowMask& mask, const RowColumn& column,
                              bool descending, const Work& work = {});

// Of a set of rows. The means leave out rows that are missing or not finite.
struct RowStatistics {
  int64_t rows = 0;
  int64_t measured = 0;
  double sum = 0;  // Of the L2 drift of a pair, or else of the norm.
  // For each side, by TrainingState.
  std::array<std::array<int64_t, 3>, 2> states{};

  double Mean() const { return sum / static_cast<double>(measured); }
};
RowStatistics SummarizeRows(const RowTable& table, const RowMask& mask);

struct RowGroup {
  uint32_t group = 0;  // RowColumn::kNoGroup for the rows with an empty cell.
  RowStatistics all;
  int64_t chosen = 0;
};
// The groups that have rows, with the largest mean first.
std::vector<RowGroup> SummarizeGroups(const RowTable& table, const RowColumn& column,
                                      const RowMask& mask);

// Spreads a column's numbers over an axis, which is logarithmic if they span several decades.
struct ColumnScale {
  bool is_log = false;
  Interval range{0, 1};  // In the axis's units.

  // Leaves the share `trimmed` of the numbers outside the range, at each end.
  static ColumnScale Of(const RowColumn& column, double trimmed = 0);
  // Clamped to the range, where zero is the low end of a logarithmic axis. NaN if not finite.
  double PlaceOf(double number) const;
  double FractionOf(double number) const;
  // From 0 to `bins` - 1, or -1 if not finite.
  int BinOf(double number, int bins) const;
};
RowMask RowsInRange(const RowColumn& column, const ColumnScale& scale, Interval places);

}  // namespace ckptscope
