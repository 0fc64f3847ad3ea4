#pragma once

#include "core/embeddings/row_table.h"

namespace ckptscope {

// Adds the label, and each other column of the label files as numbers, groups or text. They come
// before the other columns, but after the drift.
absl::Status AddFileColumns(RowTable& table, const Work& work);

// Gives a column one group for each of its texts, unless there are more than `most`.
void GroupByText(const RowTable& table, size_t most, RowColumn& column);

}  // namespace ckptscope
