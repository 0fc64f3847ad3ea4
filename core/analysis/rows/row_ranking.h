#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/rows/rows.h"

namespace ckptscope {

// ListRows and FindNeighbours scan every row, but keep only the results in memory.

struct RowSummary {
  int64_t row = 0;
  std::string id;
  double norm = 0;
  std::optional<int64_t> version;
  std::optional<int64_t> frequency;
};

absl::StatusOr<RowSummary> SummarizeRow(const Rows& rows, int64_t row);

enum class RowOrder : std::uint8_t { kStored, kId, kLabel, kNorm, kVersion, kFrequency };

// A row's sort key. A long double holds any 64-bit id exactly.
struct RowRank {
  long double number = 0;
  std::string text;
  int64_t row = 0;

  auto operator<=>(const RowRank&) const = default;
};

struct RowPageRequest {
  RowOrder order = RowOrder::kStored;  // The rows must have the column to sort by.
  bool descending = false;
  std::optional<RowRank> after;  // The `last` of the previous page.
  size_t size = 200;
  LabelsPtr labels;
  // If set, only the rows that are true here are listed.
  std::shared_ptr<const std::vector<bool>> matches;
};

struct RowPage {
  std::vector<RowSummary> rows;
  std::optional<RowRank> last;
};

absl::StatusOr<RowPage> ListRows(const Rows& rows, const RowPageRequest& request,
                                 const Work& work = {});

struct Neighbour {
  int64_t row = 0;
  std::string id;
  double cosine = 0;
};

// Finds the exact nearest rows by cosine, nearest first. A zero or non-finite row has no direction,
// so it has no neighbours and is never a neighbour.
absl::StatusOr<std::vector<Neighbour>> FindNeighbours(const Rows& rows, int64_t row, size_t count,
                                                      const Work& work = {});

}  // namespace ckptscope
