#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/analysis/layer_map/layer_layout.h"

namespace ckptscope {

// Where a layer map's cells and labels go, in pixels. The window and the HTML report both draw it.
struct MapGeometry {
  struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;
  };

  struct Label {
    enum class Kind : std::uint8_t { kTitle, kRow, kColumn, kWeight };

    Kind kind = Kind::kTitle;
    Rect rect;
    std::string text;
  };

  struct Font {
    double line = 0;
    std::function<double(std::string_view)> width_of;
  };

  std::vector<Rect> cells;  // One for each weight.
  std::vector<Label> labels;
  double height = 0;

  // A stack that is too wide continues below. The rows of a small map grow towards `height`.
  static MapGeometry Of(const LayerLayout& layout, double width, double height, const Font& font);
};

}  // namespace ckptscope
