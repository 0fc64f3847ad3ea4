#include "core/analysis/layer_map/map_geometry.h"

#include <algorithm>
#include <cmath>

namespace ckptscope {
namespace {

constexpr size_t kMostNamed = 200;

// "…/gamma" after "norm/beta". A path in another scope keeps the last scope that they share.
std::string WithoutSharedScope(std::string_view path, std::string_view previous) {
  const size_t shared = std::ranges::mismatch(path, previous).in1 - path.begin();
  size_t slash = path.substr(0, shared).rfind('/');
  if (slash != path.rfind('/') || slash != previous.rfind('/'))
    slash = slash != std::string_view::npos ? path.substr(0, slash).rfind('/') : slash;
  return slash == std::string_view::npos ? std::string(path)
                                         : "…" + std::string(path.substr(slash));
}

class MapPlacer {
 public:
  MapPlacer(const LayerLayout& layout, double width, const MapGeometry::Font& font, double growth)
      : layout_(layout),
        width_(width),
        font_(font),
        line_(std::round(font.line)),
        row_height_(line_ + growth) {
    geometry_.cells.resize(layout.weights.size());
  }

  MapGeometry Place() && {
    if (layout_.stacks.empty() && layout_.after.size() <= kMostNamed) {
      AddLayers(layout_.after);
      return std::move(geometry_);
    }
    AddStrip(layout_.before);
    for (const LayerLayout::Stack& stack : layout_.stacks) AddStack(stack);
    AddStrip(layout_.after);
    return std::move(geometry_);
  }

 private:
  using Kind = MapGeometry::Label::Kind;

  void EndSection(double height) { geometry_.height += height + std::round(line_ / 2); }

  // Squares in reading order, with names unless there are too many.
  void AddStrip(std::span<const size_t> weights) {
    if (weights.empty()) return;
    const bool is_named = weights.size() <= kMostNamed;
    double x = 0;
    double y = 0;
    std::string_view previous;
    for (const size_t weight : weights) {
      const std::string& path = layout_.weights[weight].path;
      const std::string name =
          is_named ? WithoutSharedScope(path, std::exchange(previous, path)) : "";
      const double room = is_named ? std::min(font_.width_of(name) + line_, width_ - line_) : 0;
      if (x > 0 && x + line_ + room > width_) {
        x = 0;
        y += line_ + (is_named ? 2 : 0);
      }
      const double top = geometry_.height + y;
      geometry_.cells[weight] = {x, top, line_, line_};
      if (is_named)
        geometry_.labels.push_back({Kind::kWeight, {x + line_ + 3, top, room - 3, line_}, name});
      x += line_ + room;
    }
    EndSection(y + line_);
  }

  // A model without repeated blocks has room for a row for each layer, with its weights side by
  // side.
  void AddLayers(std::span<const size_t> weights) {
    const auto halves_of = [&](size_t weight) {
      const std::string_view path = layout_.weights[weight].path;
      const size_t slash = path.rfind('/');
      return slash == std::string_view::npos
                 ? std::pair(std::string_view(), path)
                 : std::pair(path.substr(0, slash), path.substr(slash + 1));
    };
    double margin = 0;
    double name_width = 0;
    for (const size_t weight : weights) {
      const auto [layer, name] = halves_of(weight);
      if (!layer.empty()) margin = std::max(margin, font_.width_of(layer) + line_);
      name_width = std::max(name_width, font_.width_of(name) + line_);
    }
    margin = std::round(std::min(margin, width_ * 0.45));
    const double cell_width = 2 * line_;
    name_width =
        std::round(std::clamp(width_ - margin - cell_width, 3.0, std::max(3.0, name_width)));
    double x = 0;
    double top = 0;
    std::optional<std::string_view> previous;
    for (const size_t weight : weights) {
      const auto [layer, name] = halves_of(weight);
      const bool is_new = std::exchange(previous, layer) != layer;
      if (is_new || x + cell_width + name_width > width_) {
        x = margin;
        top = std::exchange(geometry_.height, geometry_.height + row_height_ + 2);
      }
      if (is_new)
        geometry_.labels.push_back(
            {Kind::kRow, {0, top, std::max(0.0, margin - 4), row_height_}, std::string(layer)});
      geometry_.cells[weight] = {x, top, cell_width, row_height_};
      geometry_.labels.push_back({Kind::kWeight,
                                  {x + cell_width + 3, top, name_width - 3, row_height_},
                                  std::string(name)});
      x += cell_width + name_width;
    }
  }

  // A row with many lanes is taller, but each lane may be only a pixel or two.
  double LaneHeight(const LayerLayout::Row& row) const {
    return std::clamp(std::floor(6 * line_ / row.lanes), 1.0,
                      row.lanes == 1 ? row_height_ : std::round(line_ / 2));
  }

  void AddStack(const LayerLayout::Stack& stack) {
    constexpr double kNarrowestCell = 3;
    double margin = font_.width_of(stack.title) * 1.15;  // The title is bold.
    const double number_width = font_.width_of(stack.columns.back()) + (line_ / 3);
    // The number of a narrow first column reaches towards the title.
    if (static_cast<double>(stack.columns.size()) * number_width > width_)
      margin += number_width / 2;
    std::vector<double> row_tops = {line_};
    for (const LayerLayout::Row& row : stack.rows) {
      margin = std::max(margin, font_.width_of(row.label));
      row_tops.push_back(row_tops.back() + std::max(line_, row.lanes * LaneHeight(row)) +
                         (row.lanes > 1 ? 3 : 0));
    }
    margin = std::round(std::min(margin + (line_ / 2), width_ * 0.45));
    const int columns = static_cast<int>(stack.columns.size());
    const double cell_width = std::clamp(std::floor((width_ - margin) / columns), kNarrowestCell,
                                         std::max(kNarrowestCell, 3 * row_height_));
    const int in_band = std::max(1, static_cast<int>((width_ - margin) / cell_width));
    const double band_height = row_tops.back() + std::round(line_ / 2);

    for (const LayerLayout::Cell& cell : stack.cells) {
      const int band = cell.column / in_band;
      const double lane = LaneHeight(stack.rows[cell.row]);
      geometry_.cells[cell.weight] = {
          margin + ((cell.column % in_band) * cell_width),
          geometry_.height + (band * band_height) + row_tops[cell.row] + (cell.lane * lane),
          cell_width, lane};
    }

    const int label_every = static_cast<int>(std::ceil(number_width / cell_width));
    for (int first = 0; first < columns; first += in_band) {
      const double top = geometry_.height;
      geometry_.labels.push_back({Kind::kTitle, {0, top, margin - 4, line_}, stack.title});
      for (int i = 0; first + i < columns && i + label_every <= in_band; i += label_every) {
        const double x = margin + ((i + 0.5) * cell_width) - (number_width / 2);
        geometry_.labels.push_back(
            {Kind::kColumn, {x, top, number_width, line_}, stack.columns[first + i]});
      }
      for (size_t row = 0; row < stack.rows.size(); ++row) {
        geometry_.labels.push_back(
            {Kind::kRow,
             {0, top + row_tops[row], margin - 4, row_tops[row + 1] - row_tops[row]},
             stack.rows[row].label});
      }
      EndSection(row_tops.back());
    }
  }

  const LayerLayout& layout_;
  double width_;
  const MapGeometry::Font& font_;
  double line_;
  double row_height_;
  MapGeometry geometry_;
};

}  // namespace

MapGeometry MapGeometry::Of(const LayerLayout& layout, double width, double height,
                            const Font& font) {
  MapGeometry tight = MapPlacer(layout, width, font, 0).Place();
  const auto rows =
      static_cast<double>(std::ranges::count(tight.labels, Label::Kind::kRow, &Label::kind));
  const double growth =
      std::floor(std::min(font.line, (height - tight.height) / std::max(1.0, rows)));
  return growth > 0 ? MapPlacer(layout, width, font, growth).Place() : tight;
}

}  // namespace ckptscope
