#pragma once

#include <array>

#include <QPalette>

#include "core/embeddings/row_queries.h"

namespace ckptscope::ui {

// Gives each row a shade by one column. The shades get their colours from the theme when they are
// drawn.
struct RowColoring {
  static constexpr int kShades = 256;
  static constexpr uint8_t kNoValue = 0;
  static constexpr uint8_t kNotFinite = 255;

  struct Group {
    QString name;
    int64_t rows = 0;
  };

  size_t column = 0;
  QString title;
  std::vector<uint8_t> shades;
  // Group i has the shade i + 1, and the smaller groups have none. Empty for a column of numbers.
  std::vector<Group> groups;
  int64_t otherRows = 0;
  ColumnScale scale;

  static RowColoring of(const RowTable& table, size_t column);
  std::array<QRgb, kShades> colorsIn(const QPalette& palette) const;
};

using RowColoringPtr = std::shared_ptr<const RowColoring>;

}  // namespace ckptscope::ui
