#include "widgets/compare/overlaid_histograms.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/statistics/pooled.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/histogram_plot.h"

namespace ckptscope::ui {
namespace {

// The range of log10 |x| over both sides.
absl::StatusOr<Interval> logRangeOf(const std::array<TensorHandle, 2>& values, const Work& work) {
  Interval range{HUGE_VAL, -HUGE_VAL};
  for (const TensorHandle& side : values) {
    if (!side) continue;
    CKPT_ASSIGN_OR_RETURN(
        const Histogram own,
        ComputeHistogram(*side.checkpoint, side.id, {.axis = HistogramAxis::kLogMagnitude}, work));
    if (!own.counts.empty())
      range = {std::min(range.low, own.range.low), std::max(range.high, own.range.high)};
  }
  return range;
}

}  // namespace

absl::StatusOr<OverlaidHistograms> OverlaidHistograms::of(const std::array<TensorHandle, 2>& values,
                                                          bool usesLog, const Work& work) {
  PooledStatistics pooled;
  for (const TensorHandle& side : values) {
    if (!side) continue;
    CKPT_ASSIGN_OR_RETURN(const Statistics statistics,
                          ComputeStatistics(*side.checkpoint, side.id, {work.stop}));
    pooled.Add(statistics);
  }
  OverlaidHistograms result{.series = {{u"A"_s}, {u"B"_s}}};
  const Statistics both = pooled.Get();
  if (!both.figures) return result;
  HistogramRequest request{.range = Interval{both.figures->min, both.figures->max},
                           .bins = static_cast<int>(std::clamp(
                               std::sqrt(static_cast<double>(both.count) / 2), 15.0, 101.0))};
  if (usesLog && both.figures->l2 > 0) {
    request.axis = result.axis = HistogramAxis::kLogMagnitude;
    CKPT_ASSIGN_OR_RETURN(request.range, logRangeOf(values, work));
  }
  for (size_t side = 0; side < values.size(); ++side) {
    const TensorHandle& tensor = values.at(side);
    if (!tensor) continue;
    CKPT_ASSIGN_OR_RETURN(const Histogram histogram,
                          ComputeHistogram(*tensor.checkpoint, tensor.id, request, work));
    if (histogram.counts.empty() || !HistogramPlot::canShow(histogram)) continue;
    LinePlot::Series& series = result.series[side];
    series.binWidth = histogram.EdgeOf(1) - histogram.EdgeOf(0);
    for (size_t bin = 0; bin < histogram.counts.size(); ++bin)
      series.points.emplace_back(histogram.EdgeOf(bin) + (series.binWidth / 2),
                                 static_cast<double>(histogram.counts[bin]));
  }
  return result;
}

void OverlaidHistograms::showIn(LinePlot& plot, const QString& label) const {
  const bool isLog = axis == HistogramAxis::kLogMagnitude;
  plot.setSeries(series,
                 {.label = isLog ? LinePlot::tr("|%1|, without zeros").arg(label) : label,
                  .ticks = isLog ? Ticks::powersOfTen() : Ticks::numbers()},
                 LinePlot::tr("Count"), Ticks::counts());
}

}  // namespace ckptscope::ui
