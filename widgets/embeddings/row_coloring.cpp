#include "widgets/embeddings/row_coloring.h"

#include <cmath>

#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/plots/parts/color_map.h"

namespace ckptscope::ui {

RowColoring RowColoring::of(const RowTable& table, size_t column) {
  const RowColumn& from = table.columns[column];
  RowColoring coloring{.column = column, .title = displayText(from.title)};
  coloring.shades.reserve(table.size());
  if (!from.has_groups()) {
    coloring.scale = ColumnScale::Of(from, 0.001);
    // A log scale would give small drifts most of the colours.
    if (from.name == "l2" && coloring.scale.is_log)
      coloring.scale = {.range = {0, std::pow(10.0, coloring.scale.range.high)}};
    for (const double number : from.numbers) {
      const int bin = coloring.scale.BinOf(number, kShades - 2);
      coloring.shades.push_back(std::isinf(number) ? kNotFinite : static_cast<uint8_t>(bin + 1));
    }
    return coloring;
  }
  for (size_t i = 0; i < std::min(from.group_names.size(), Colors::kGroupColors); ++i)
    coloring.groups.push_back({displayText(from.group_names[i])});
  for (const uint32_t group : from.groups) {
    const bool hasColor = group < coloring.groups.size();
    ++(hasColor ? coloring.groups[group].rows : coloring.otherRows);
    coloring.shades.push_back(hasColor ? static_cast<uint8_t>(group + 1) : kNoValue);
  }
  return coloring;
}

std::array<QRgb, RowColoring::kShades> RowColoring::colorsIn(const QPalette& palette) const {
  const Colors colors(palette);
  const std::array<std::optional<double>, 2> ends = {0, 1};
  const ColorMap ramp(ColorMap::Mode::Magnitude, ends, palette);
  std::array<QRgb, kShades> all{};
  for (int shade = 1; shade < kShades; ++shade) {
    // The ramp starts at the background, in which points would vanish.
    all.at(shade) = groups.empty() ? ramp.colorOf(std::lerp(0.25, 1.0, 1.0 * shade / kShades))
                                   : colors.group(shade - 1).rgb();
  }
  all[kNoValue] = colors.absent.rgb();
  all[kNotFinite] = colors.nan.rgb();
  return all;
}

}  // namespace ckptscope::ui
