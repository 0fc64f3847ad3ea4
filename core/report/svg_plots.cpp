#include "core/report/svg_plots.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/analysis/layer_map/map_geometry.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/report/html_page.h"

namespace ckptscope {
namespace {

constexpr double kSvgWidth = 900;
constexpr double kSvgLine = 18;
constexpr double kSvgLetter = 6.8;
constexpr std::string_view kNonFiniteColor = "#9b59b6";

std::string Svg(double height, std::string_view content) {
  return fmt::format("<svg viewBox=\"0 0 {0} {1}\" width=\"{0}\" height=\"{1}\">\n{2}</svg>",
                     kSvgWidth, height, content);
}

std::string SvgText(double x, double y, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" dy=\".35em\" {}>{}</text>\n", x, y,
                     attributes, HtmlText(text));
}

std::string ElidedInMiddle(std::string_view text, double width) {
  std::string whole = Printable(text);
  const std::u32string letters = CodePointsOf(whole);
  const auto most = static_cast<size_t>(std::max(3.0, width / kSvgLetter));
  if (letters.size() <= most) return whole;
  const size_t kept = (most - 1) / 2;
  std::string elided;
  for (const char32_t letter : letters.substr(0, kept)) AppendUtf8(letter, elided);
  elided += "…";
  for (const char32_t letter : letters.substr(letters.size() - kept)) AppendUtf8(letter, elided);
  return elided;
}

std::string RampColor(MapScale::Kind kind, double place) {
  using Rgb = std::array<double, 3>;
  constexpr std::array<Rgb, 3> kDiverging = {{{23, 86, 158}, {240, 241, 243}, {191, 74, 8}}};
  constexpr std::array<Rgb, 3> kRising = {{{214, 238, 222}, {80, 172, 194}, {34, 69, 156}}};
  const std::array<Rgb, 3>& stops = kind == MapScale::Kind::kRatio ? kDiverging : kRising;
  const size_t from = place < 0.5 ? 0 : 1;
  const auto channel = [&](size_t i) {
    return std::lround(std::lerp(stops.at(from).at(i), stops.at(from + 1).at(i),
                                 (2 * place) - static_cast<double>(from)));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2));
}

std::string CellSvg(const MapGeometry::Rect& rect, std::string_view path,
                    std::optional<double> value, const MapScale& scale, bool is_marked) {
  std::string fill = "#d0d3d7";
  std::string_view sign = is_marked ? "!" : "";
  if (value && !std::isfinite(*value)) {
    fill = kNonFiniteColor;
    sign = "✕";
  } else if (value && scale.IsEmptyCell(*value)) {
    fill = "#fff";
    sign = "0";
  } else if (value) {
    fill = RampColor(scale.kind, scale.PlaceOf(*value));
  }
  const double gap = std::min(rect.width, rect.height) > 4 ? 1 : 0;
  std::string svg = fmt::format(
      R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}"><title>{}: {}</title></rect>)",
      rect.x, rect.y, rect.width - gap, rect.height - gap, fill, HtmlText(path),
      value ? scale.Format(*value) : "no figure");
  if (!sign.empty())
    svg += SvgText(rect.x + (rect.width / 2), rect.y + (rect.height / 2), sign,
                   sign == "0" ? R"(class="sign")" : R"(class="sign mark")");
  return svg;
}

std::string ColorBarSvg(const MapScale& scale, double top) {
  constexpr int kSteps = 40;
  constexpr double kLeft = 70;
  std::string svg = SvgText(kLeft - 6, top + 6, scale.Format(scale.low), R"(text-anchor="end")");
  for (int i = 0; i < kSteps; ++i) {
    svg += fmt::format(R"(<rect x="{}" y="{}" width="5" height="12" fill="{}"/>)", kLeft + (4 * i),
                       top, RampColor(scale.kind, i / (kSteps - 1.0)));
  }
  return svg + SvgText(kLeft + (4 * kSteps) + 8, top + 6, scale.Format(scale.high)) +
         SvgText(kLeft + 270, top + 6,
                 "Grey has no figure, and ✕ is NaN or infinity. Hover over a cell for its value.",
                 R"(fill="#646a71")");
}

}  // namespace

std::string LayerMapSvg(const LayerLayout& layout, std::span<const std::optional<double>> values,
                        MapScale::Kind kind, const std::vector<bool>& is_marked) {
  using Kind = MapGeometry::Label::Kind;
  const auto width_of = [](std::string_view text) {
    return kSvgLetter * DisplayWidth(Printable(text));
  };
  const MapGeometry geometry = MapGeometry::Of(layout, kSvgWidth, 0, {kSvgLine, width_of});
  const MapScale scale = MapScale::Of(kind, values);
  std::string svg;
  for (const auto& [label_kind, rect, text] : geometry.labels) {
    const double middle = rect.y + (rect.height / 2);
    svg += label_kind == Kind::kColumn
               ? SvgText(rect.x + (rect.width / 2), middle, text, R"(text-anchor="middle")")
               : SvgText(rect.x, middle, ElidedInMiddle(text, rect.width),
                         label_kind == Kind::kTitle ? R"(font-weight="bold")" : "");
  }
  for (size_t i = 0; i < values.size(); ++i)
    svg += CellSvg(geometry.cells[i], layout.weights[i].path, values[i], scale,
                   !is_marked.empty() && is_marked[i]);
  return Svg(geometry.height + kSvgLine, svg + ColorBarSvg(scale, geometry.height));
}

std::string StepPlotSvg(std::span<const ScalarSeries::Point> points, std::optional<int64_t> onset) {
  constexpr double kLeft = 70;
  constexpr double kRight = kSvgWidth - 40;
  constexpr double kTop = 18;
  constexpr double kBottom = 170;
  double low = 0;
  double high = 0;
  for (const auto& [step, value] : points) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (high == low) high = low + 1;
  const auto [first, last] = std::ranges::minmax(points, {}, &ScalarSeries::Point::step);
  const auto start = static_cast<double>(first.step);
  const double span = std::max(1.0, static_cast<double>(last.step) - start);
  const auto x_of = [&](int64_t step) {
    return std::lerp(kLeft, kRight, (static_cast<double>(step) - start) / span);
  };

  std::string svg = fmt::format(R"(<path d="M{0} {1}V{2}H{3}" fill="none" stroke="#9aa0a6"/>)",
                                kLeft, kTop, kBottom, kRight);
  svg += SvgText(kLeft - 6, kTop, FormatRounded(high), R"(text-anchor="end")") +
         SvgText(kLeft - 6, kBottom, FormatRounded(low), R"(text-anchor="end")") +
         SvgText(kLeft, kBottom + 14, FormatCount(first.step), R"(text-anchor="middle")") +
         SvgText(kRight, kBottom + 14, FormatCount(last.step), R"(text-anchor="middle")") +
         SvgText((kLeft + kRight) / 2, kBottom + 14, "Step", R"(text-anchor="middle")");
  std::string path;
  bool is_drawing = false;
  for (const auto& [step, value] : points) {
    if (std::isfinite(value)) {
      path += fmt::format("{}{:.1f} {:.1f}h0", is_drawing ? 'L' : 'M', x_of(step),
                          std::lerp(kBottom, kTop, (value - low) / (high - low)));
    } else if (is_drawing || path.empty()) {
      svg += SvgText(x_of(step), kBottom - 8, "✕",
                     fmt::format(R"(text-anchor="middle" fill="{}")", kNonFiniteColor));
    }
    is_drawing = std::isfinite(value);
  }
  svg += fmt::format(
      R"(<path d="{}" fill="none" stroke="#3a7bcb" stroke-width="2" stroke-linecap="round"/>)",
      path);
  if (onset && *onset >= first.step && *onset <= last.step) {
    svg +=
        fmt::format(R"(<path d="M{:.1f} {}V{}" stroke="#c4262e" stroke-dasharray="4 3"/>)",
                    x_of(*onset), kTop, kBottom) +
        SvgText(x_of(*onset), kTop - 9, "first bad save", R"(text-anchor="middle" fill="#c4262e")");
  }
  return Svg(kBottom + 24, svg);
}

}  // namespace ckptscope
