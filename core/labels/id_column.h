#pragma once

#include "core/labels/label_file.h"

namespace ckptscope {

// Such as "id", "key" or "item_id".
bool IsIdTitle(std::string_view title);

// Joins the records by a column of ids, if the file has one that fits. For a matrix, that column
// has such a title and holds distinct row numbers. For a keyed table, it has such a title or is the
// first, and holds some of the table's ids.
void JoinByIdColumn(int64_t rows, RowIds ids, Labels& labels);

}  // namespace ckptscope
