#include "widgets/plots/histogram_plot.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <QPainter>

#include "core/analysis/statistics/distribution.h"
#include "core/base/numbers.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

// Below log10(1), so that a bin with a count of 1 still has a bar.
constexpr double kLogFloor = -0.3;

}  // namespace

bool HistogramPlot::canShow(const Histogram& histogram) {
  const auto [low, high] = histogram.range;
  return std::max(-low, high) < 1e240 && high - low > 1e-240;
}

void HistogramPlot::setWhole(Histogram histogram, const QString& valueLabel) {
  m_whole = std::move(histogram);
  m_detail.reset();
  const auto [low, high] = m_whole.range;
  const double margin = (high - low) / 100;
  setAxis(Qt::Horizontal,
          {.label = valueLabel,
           .limits = {low - margin, high + margin},
           .ticks = m_whole.axis == HistogramAxis::kValue ? Ticks::numbers() : Ticks::powersOfTen(),
           .narrowestView = std::max(std::min(std::abs(low), std::abs(high)) * 1e-9, 1e-200)});
  fitCounts();
}

void HistogramPlot::setDetail(std::optional<Histogram> histogram) {
  m_detail = std::move(histogram);
  fitCounts();
}

void HistogramPlot::setLogCounts(bool logCounts) {
  m_logCounts = logCounts;
  fitCounts();
}

QStringList HistogramPlot::describe(QPointF point) const {
  const Histogram& shown = histogram();
  const double place = FractionBetween(point.x(), shown.range.low, shown.range.high);
  if (shown.counts.empty() || place < 0 || place >= 1) return {};
  const auto bin = static_cast<size_t>(place * static_cast<double>(shown.counts.size()));
  const auto edge = [&](size_t number) {
    const double at = shown.EdgeOf(number);
    return QString::number(shown.axis == HistogramAxis::kValue ? at : std::pow(10.0, at), 'g', 6);
  };
  const int64_t all =
      std::reduce(shown.counts.begin(), shown.counts.end(), shown.outside + shown.off_axis);
  return {tr("%1 to %2").arg(edge(bin), edge(bin + 1)),
          u"%1 (%2)"_s.arg(countedText(shown.counts[bin], "value"),
                           displayText(FormatShare(shown.counts[bin], all)))};
}

void HistogramPlot::drawData(QPainter& painter) const {
  const Histogram& shown = histogram();
  const QColor color = Colors(palette()).data;
  for (size_t bin = 0; bin < shown.counts.size(); ++bin) {
    if (shown.counts[bin] == 0) continue;
    QRectF bar = toPixels({shown.EdgeOf(bin), shown.EdgeOf(bin + 1)},
                          {heightOf(0), heightOf(shown.counts[bin])});
    // A single outlier must stay visible next to a million ordinary values.
    bar.setTop(std::min(bar.top(), bar.bottom() - 3));
    if (bar.width() > 3) bar.adjust(0, 0, -1, 0);
    painter.fillRect(bar, color);
  }
}

void HistogramPlot::fitCounts() {
  const std::vector<int64_t>& counts = histogram().counts;
  const int64_t tallest =
      std::max<int64_t>(counts.empty() ? 0 : std::ranges::max(counts), m_logCounts ? 100 : 1);
  setAxis(Qt::Vertical, {.label = tr("Count"),
                         .limits = {heightOf(0), heightOf(tallest) * 1.04},
                         .ticks = m_logCounts ? Ticks::powersOfTen() : Ticks::counts()});
  redraw();
}

double HistogramPlot::heightOf(int64_t count) const {
  const auto height = static_cast<double>(count);
  return m_logCounts ? std::max(kLogFloor, std::log10(height)) : height;
}

}  // namespace ckptscope::ui
