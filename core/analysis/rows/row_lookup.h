#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/rows/row_ranking.h"

namespace ckptscope {

struct SlotRow {
  std::string slot;
  std::optional<std::vector<double>> values;  // None if the slot has no row for the id.
};

// All that a checkpoint holds for one id.
struct RowDetail {
  std::string id;
  std::string label;
  DType dtype = DType::kInvalid;
  std::optional<RowSummary> summary;  // None if only the slots, or nothing, have the id.
  std::vector<double> values;
  std::vector<std::vector<double>> earlier_rows;  // With the same id.
  std::vector<SlotRow> slots;                     // Joined by id, never by row number.
  std::vector<Neighbour> neighbours;

  bool IsAnywhere() const;
  // Says if the id has several rows, or the weights and the slots disagree about it.
  std::string Mismatch() const;
};

// `query` is an id or, failing that, a label. `labels` may be null. The variable must suit Rows.
absl::StatusOr<RowDetail> LookUpRow(const Model& model, VariableId variable,
                                    const std::string& query, const Labels* labels,
                                    size_t neighbours, const Work& work = {});

}  // namespace ckptscope
