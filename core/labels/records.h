#pragma once

#include <string>
#include <vector>

#include "core/base/text_list.h"

namespace ckptscope {

// Splits lines into the records of a CSV or TSV file. With `has_quotes`, a quoted cell may hold
// separators and line breaks. A vocabulary may have stray quotes among its tokens, so each line is
// one record if the quotes do not balance, or if that is closer to the expected number of `rows`.
// The lines must hold no zero byte.
TextList ParseRecords(TextList lines, char separator, bool has_quotes, int64_t rows);

// A record is stored as its cells with a zero byte between them.
std::vector<std::string> CellsOf(std::string_view record);
// Empty if the record has fewer cells.
std::string_view CellOf(std::string_view record, size_t column);

}  // namespace ckptscope
