#include "widgets/plots/parts/axis.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/numbers.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

// The logarithms of some round numbers, for a view of less than two decades.
std::vector<double> roundPowersIn(Interval view) {
  std::vector<double> places(10);
  const double low = std::pow(10.0, view.low);
  const double width = std::pow(10.0, view.high) - low;
  const double unit = std::pow(10.0, std::floor(std::log10(width / 2)));
  const double step = width / unit > 7 ? 2 * unit : unit;
  for (int i = 0; i < std::ssize(places); ++i) {
    places[i] = view.high - view.low > 0.7 ? std::floor(view.low) + std::floor(i / 3.0) +
                                                 std::log10(std::array{1, 2, 5}.at(i % 3))
                                           : std::log10((std::ceil(low / step) + i) * step);
  }
  std::erase_if(places, [](double place) { return !std::isfinite(place); });
  return places;
}

}  // namespace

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
                // Do not round, or neighbouring ticks could get the same label.
                if (std::abs(value) >= 1e6) return QString::number(value / 1e6, 'g', 12) + u" M"_s;
                return std::abs(value) >= 1e4 ? QString::number(value / 1e3, 'g', 12) + u" k"_s
                                              : QString::number(std::llround(value));
              },
          .wholeNumbers = true};
}

Ticks Ticks::powersOfTen() {
  return {.places =
              [](Interval view) {
                const double decades = view.high - view.low;
                if (decades < 2) return roundPowersIn(view);
                const double step = std::ceil(decades / 8);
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

Axis namesAxis(const QStringList& names, Qt::Orientation orientation) {
  constexpr qsizetype kLongestName = 36;
  const int64_t most = orientation == Qt::Vertical ? 20 : 10;
  const Extent all{0, std::max<int64_t>(1, names.size())};
  const auto places = [all, most](Interval view) {
    const Extent shown = indicesIn(view, all);
    std::vector<double> chosen;
    for (int64_t i = shown.start; i < shown.end(); i += CeilDivide(shown.length, most))
      chosen.push_back(static_cast<double>(i));
    return chosen;
  };
  const auto text = [names](double place) {
    const QString name = names.value(std::llround(place));
    // Keep the end, since neighbouring names tend to share a prefix.
    return name.size() > kLongestName ? u'…' + name.right(kLongestName) : name;
  };
  return {.limits = spanOf(all),
          .ticks = {places, text},
          .narrowestView = all.length > most ? 5.0 : 0.0,
          .reversed = orientation == Qt::Vertical};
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
