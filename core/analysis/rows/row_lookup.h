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

// Everything that a checkpoint holds for one id.
struct RowDetail {
  std::string id;
  std::string label;
  DType dtype = DType::kInvalid;
  std::optional<RowSummary> summary;  // Unset if the weights have no row for the id.
  std::vector<double> values;
  std::vector<std::vector<double>> earlier_rows;  // Other rows with the same id.
  std::vector<SlotRow> slots;                     // Joined by id, never by row number.
  std::vector<Neighbour> neighbours;

  bool IsAnywhere() const;
  // Returns a warning if the id has several rows, or is in only some of the weights and slots.
  std::string Mismatch() const;
};

// Looks `query` up as an id, and then as a label. `labels` may be null. The variable must pass
// Rows::CanView.
absl::StatusOr<RowDetail> LookUpRow(const Model& model, VariableId variable,
                                    const std::string& query, const Labels* labels,
                                    size_t neighbours, const Work& work = {});

}  // namespace ckptscope
