#pragma once

#include "core/embeddings/row_table.h"

namespace ckptscope {

// The columns that come from the checkpoints: the drift, usage, norms, the root mean square of each
// slot, and for Adam its update and the TrainingState. For a pair, the first is "l2".
absl::StatusOr<std::vector<RowColumn>> MeasureColumns(const RowSet& set, const Work& work);

}  // namespace ckptscope
