#pragma once

#include <string>
#include <vector>

#include "core/base/text_list.h"

namespace ckptscope {

// Splits lines into the records of a CSV or TSV file. With `has_quotes`, a quoted cell may hold
// separators and line breaks. If the quotes do not balance, as in a vocabulary that has a quote
// among its tokens, each line is one record. The lines must hold no zero byte.
TextList ParseRecords(TextList lines, char separator, bool has_quotes);

// A record is stored as its cells with a zero byte between them.
std::vector<std::string> CellsOf(std::string_view record);

}  // namespace ckptscope
