#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <QBrush>

#include "widgets/common/theme.h"
#include "widgets/plots/parts/axis.h"

namespace ckptscope::ui {

// Maps values to colours. NaN, infinity and missing values have special colours outside the scale.
class ColorMap {
 public:
  enum class Mode : std::uint8_t { Signed, Magnitude, LogMagnitude };

  // The scale spans `values`. Signed data gets a diverging scale centred on zero, and other data a
  // sequential scale.
  ColorMap(Mode mode, std::span<const std::optional<double>> values, const QPalette& palette);

  QRgb colorOf(std::optional<double> value) const;
  const QGradientStops& stops() const { return m_stops; }
  Axis axis() const;

 private:
  double placeOf(double value) const;

  Mode m_mode;
  Colors m_colors;
  Interval m_range{0, 1};
  QGradientStops m_stops;
  std::vector<QRgb> m_ramp;
};

}  // namespace ckptscope::ui
