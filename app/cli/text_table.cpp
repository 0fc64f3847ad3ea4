#include "app/cli/text_table.h"

#include <algorithm>

#include <absl/strings/str_split.h>

#include "core/base/text.h"

namespace ckptscope::cli {

TextTable::TextTable(const std::vector<Column>& columns) : widths_(columns.size()) {
  std::vector<std::string> titles;
  for (const Column& column : columns) {
    titles.push_back(column.title);
    alignments_.push_back(column.align);
  }
  AddRow(titles);
}

void TextTable::AddRow(const std::vector<std::string>& cells) {
  // One very long name should not push every row off the screen.
  constexpr int kWidestColumn = 120;
  std::string& row = rows_.emplace_back();
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string text = Printable(cells[i]);
    const bool runs_on = cells.size() < widths_.size() && i + 1 == cells.size();
    const int width = DisplayWidth(text);
    if (!runs_on && width <= kWidestColumn) widths_[i] = std::max(widths_[i], width);
    row.append(i > 0 ? "\t" : "").append(text);
  }
}

void TextTable::Print(Console& console) const {
  for (const std::string& row : rows_) {
    const std::vector<std::string> cells = absl::StrSplit(row, '\t');
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      const bool runs_on = cells.size() < widths_.size() && i + 1 == cells.size();
      const std::string padding(runs_on ? 0 : std::max(0, widths_[i] - DisplayWidth(cells[i])),
                                ' ');
      line += alignments_[i] == Align::kRight ? padding + cells[i] : cells[i] + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    console.Print(line + '\n');
  }
}

}  // namespace ckptscope::cli
