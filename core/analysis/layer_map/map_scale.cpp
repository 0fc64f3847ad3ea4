#include "core/analysis/layer_map/map_scale.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

namespace ckptscope {

MapScale MapScale::Of(Kind kind, std::span<const std::optional<double>> values) {
  if (kind == Kind::kShare) return {};
  if (kind == Kind::kRatio) return {kind, 0.1, 10};
  MapScale scale{kind, HUGE_VAL, 0};
  for (const std::optional<double>& known : values) {
    const double value = known.value_or(0);
    if (!std::isnormal(value)) continue;
    scale.low = std::min(scale.low, value);
    scale.high = std::max(scale.high, value);
  }
  if (scale.high == 0) scale.high = 1;
  scale.low = std::min(scale.low, scale.high / 10);
  return scale;
}

double MapScale::PlaceOf(double value) const {
  value = std::clamp(value, low, high);
  if (kind == Kind::kShare) return value;
  return (std::log(value) - std::log(low)) / (std::log(high) - std::log(low));
}

std::string MapScale::Format(double value) const {
  if (kind == Kind::kRatio && value == std::numeric_limits<double>::max()) return "∞×";
  if (kind == Kind::kShare) return fmt::format("{:.3g}%", 100 * value);
  return fmt::format("{:.3g}{}", value, kind == Kind::kRatio ? "×" : "");
}

}  // namespace ckptscope
