#pragma once

#include "core/embeddings/row_table.h"

namespace ckptscope {

struct DriftExplanation {
  std::string text;             // Whole sentences.
  std::vector<int64_t> movers;  // The rows that moved most, the farthest first.
  // The column that explains them best, if any does.
  std::optional<size_t> column;
};

// Looks for what the rows that moved most have in common, among the columns of the label file and
// the rows' usage. `table` must be of a pair.
absl::StatusOr<DriftExplanation> ExplainDrift(const RowTable& table, const Work& work = {});

}  // namespace ckptscope
