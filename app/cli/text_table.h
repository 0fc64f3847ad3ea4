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

  // In a row with fewer cells than there are columns, the last runs on over the others.
  void AddRow(const std::vector<std::string>& cells);
  void Print(Console& console) const;

 private:
  std::vector<Align> alignments_;
  std::vector<int> widths_;
  std::vector<std::string> rows_;  // Cells with tabs between them, which is compact.
};

}  // namespace ckptscope::cli
