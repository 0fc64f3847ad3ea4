#include "widgets/plots/axis.h"

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"

namespace ckptscope::ui {

Ticks Ticks::numbers() {
  return {.text = [](double value) {
    return QString::number(value, 'g', std::abs(value) < 1e6 ? 12 : 7);
  }};
}

Ticks Ticks::indices() {
  return {.text = [](double value) { return QString::number(std::llround(value)); },
          .wholeNumbers = true};
}

Ticks Ticks::counts() {
  return {.text =
              [](double value) {
                return QString::fromStdString(FormatCompactCount(std::llround(value)));
              },
          .wholeNumbers = true};
}

Ticks Ticks::powersOfTen() {
  return {.places =
              [](Interval view) {
                const double decades = view.high - view.low;
                const double step = decades >= 2 ? std::ceil(decades / 8) : decades / 4;
                std::vector<double> places;
                for (int i = 0; i <= 9; ++i)
                  places.push_back((std::ceil(view.low / step) + i) * step);
                return places;
              },
          .text =
              [](double power) {
                return QString::fromStdString(FormatRounded(std::pow(10.0, power)));
              }};
}

Interval spanOf(Extent indices) {
  return {static_cast<double>(indices.start) - 0.5, static_cast<double>(indices.end()) - 0.5};
}

Extent indicesIn(Interval view, Extent all) {
  const auto first =
      std::clamp(static_cast<int64_t>(std::floor(view.low + 0.5)), all.start, all.end());
  const auto end = std::clamp(static_cast<int64_t>(std::ceil(view.high + 0.5)), first, all.end());
  return {first, end - first};
}

}  // namespace ckptscope::ui
