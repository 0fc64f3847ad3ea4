#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "app/cli/console.h"

namespace ckptscope::cli {

// Columns aligned for people. Control characters in cells are escaped.
class TextTable {
 public:
  enum class Align : std::uint8_t { kLeft, kRight };
  struct Column {
    std::string title;
    Align align = Align::kLeft;
  };

  explicit TextTable(const std::vector<Column>& columns);

  // If a row has fewer cells than there are columns, its last cell spans the remaining columns.
  void AddRow(const std::vector<std::string>& cells);
  void Print(Console& console) const;

 private:
  std::vector<Align> alignments_;
  std::vector<int> widths_;
  std::vector<std::string> rows_;  // Each row is one tab-separated string, to save memory.
};

}  // namespace ckptscope::cli
