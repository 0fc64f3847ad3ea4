#include "widgets/plots/parts/color_map.h"

#include <algorithm>
#include <cmath>

#include <QCoreApplication>

#include "core/analysis/statistics/distribution.h"

namespace ckptscope::ui {
namespace {

constexpr int kLevels = 257;  // Odd, so that zero has its own level.
// The widest and narrowest scales that an axis can show.
constexpr double kLargest = 1e240;
constexpr double kSmallest = 1e-240;

std::vector<QRgb> rampOf(const QGradientStops& stops) {
  std::vector<QRgb> ramp;
  qsizetype upper = 1;
  for (int level = 0; level < kLevels; ++level) {
    const double place = level / (kLevels - 1.0);
    while (stops[upper].first < place) ++upper;
    const auto& [from, fromColor] = stops[upper - 1];
    const auto& [to, toColor] = stops[upper];
    ramp.push_back(mix(fromColor, toColor, (place - from) / (to - from)).rgb());
  }
  return ramp;
}

}  // namespace

ColorMap::ColorMap(Mode mode, std::span<const std::optional<double>> values,
                   const QPalette& palette)
    : m_mode(mode), m_colors(palette) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const std::optional<double>& value : values) {
    const double place = placeOf(value.value_or(NAN));
    if (!std::isfinite(place)) continue;
    low = std::min(low, std::max(place, -kLargest));
    high = std::max(high, std::min(place, kLargest));
  }
  const bool diverges = mode == Mode::Signed && low < 0;
  if (diverges) {
    const double reach = std::clamp(std::max(-low, high), kSmallest, kLargest);
    m_range = {-reach, reach};
  } else if (high - low > kSmallest) {
    m_range = {low, high};
  } else if (mode == Mode::LogMagnitude && low <= high) {
    m_range = {low - 1, high + 1};
  } else if (high > kSmallest) {
    m_range = {0, high};
  }

  const QColor zero = mix(palette.color(QPalette::Base), palette.color(QPalette::Text), 0.03);
  if (diverges) {
    m_stops = {{0, m_colors.negative}, {0.5, zero}, {1, m_colors.positive}};
  } else if (m_colors.dark) {
    m_stops = {{0, zero}, {0.35, QColor(0x2A5A94)}, {0.7, QColor(0x3DAE9B)}, {1, QColor(0xEADF52)}};
  } else {
    m_stops = {{0, zero}, {0.3, QColor(0xA9DBBB)}, {0.65, QColor(0x3AA0C4)}, {1, QColor(0x22459C)}};
  }
  // The lowest value on a log scale is not zero, so it must not look like the background.
  if (mode == Mode::LogMagnitude) m_stops[0].second = mix(zero, m_stops[1].second, 0.7);
  m_ramp = rampOf(m_stops);
}

QRgb ColorMap::colorOf(std::optional<double> value) const {
  if (!value) return m_colors.absent.rgb();
  if (std::isnan(*value)) return m_colors.nan.rgb();
  if (std::isinf(*value)) return m_colors.infinity.rgb();
  const double share =
      std::clamp(FractionBetween(placeOf(*value), m_range.low, m_range.high), 0.0, 1.0);
  return m_ramp[qRound(share * (kLevels - 1))];
}

Axis ColorMap::axis() const {
  if (m_range.high == kLargest)
    return {.label = QCoreApplication::translate("ColorMap", "Value (scale clipped)"),
            .limits = m_range};
  return {.label = m_mode == Mode::Signed ? QCoreApplication::translate("ColorMap", "Value")
                                          : QCoreApplication::translate("ColorMap", "Magnitude"),
          .limits = m_range,
          .ticks = m_mode == Mode::LogMagnitude ? Ticks::powersOfTen() : Ticks::numbers()};
}

double ColorMap::placeOf(double value) const {
  if (m_mode == Mode::Signed) return value;
  return m_mode == Mode::Magnitude ? std::abs(value) : std::log10(std::abs(value));
}

}  // namespace ckptscope::ui
