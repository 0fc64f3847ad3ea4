#include "core/analysis/plots/histogram.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/analysis/scan.h"
#include "core/analysis/statistics/kernels.h"

namespace ckptscope {
namespace {

absl::Status ForEachPlace(Segment& segment, HistogramAxis axis,
                          absl::FunctionRef<void(std::span<const double>)> visit) {
  return segment.ForEachDoubles([&](std::span<double> values) {
    if (axis == HistogramAxis::kLogMagnitude) TakeLogMagnitudes(values);
    visit(values);
  });
}

// Returns an interval with low > high if no value can be shown on the axis.
absl::StatusOr<Interval> FindRange(const Checkpoint& checkpoint, TensorId tensor,
                                   HistogramAxis axis, const Work& work) {
  Interval range{HUGE_VAL, -HUGE_VAL};
  CKPT_RETURN_IF_ERROR(
      ScanTensor(checkpoint, tensor, work, [&](Segment& segment) -> absl::StatusOr<MergeStep> {
        Moments moments;
        std::vector<float> unused;
        CKPT_RETURN_IF_ERROR(ForEachPlace(segment, axis, [&](std::span<const double> places) {
          unused.resize(places.size());
          moments.Merge(MeasureDoubles(places, {}, unused));
        }));
        return [&range, moments] {
          range = {std::min(range.low, moments.min), std::max(range.high, moments.max)};
        };
      }));
  return range;
}

// Lays out empty bins over at least `range`.
Histogram LayOut(HistogramAxis axis, Interval range, int bins, bool has_whole_numbers) {
  constexpr double kExactHalves = 0x1p51;
  const double magnitude = std::max(std::abs(range.low), std::abs(range.high));
  if (has_whole_numbers && magnitude < kExactHalves) {
    // Give each bin the same number of integers; otherwise some bins would look too tall.
    const double first = std::round(range.low);
    const double numbers = std::round(range.high) - first + 1;
    const double width = std::ceil(numbers / bins);
    bins = static_cast<int>(std::ceil(numbers / width));
    range = {first - 0.5, first - 0.5 + (width * bins)};
  } else if (const double least = std::max(magnitude * 1e-12, 1e-290);
             range.high - range.low < least) {
    const double around_constant = magnitude > least ? magnitude / 100 : 1;
    const double margin = range.low < range.high ? least : around_constant;
    range = {std::max(range.low - margin, -DBL_MAX), std::min(range.high + margin, DBL_MAX)};
    bins |= 1;  // So that a constant lies in the middle of a bin.
  }
  return {.axis = axis, .range = range, .counts = std::vector<int64_t>(bins)};
}

void CountPlaces(std::span<const double> places, Histogram& histogram) {
  const auto [low, high] = histogram.range;
  const auto bins = static_cast<double>(histogram.counts.size());
  // Divide by two first, since the width of the range may overflow.
  const double bins_per_half = bins / ((high / 2) - (low / 2));
  for (const double place : places) {
    if (place >= low && place <= high) {
      const double bin = std::min(((place / 2) - (low / 2)) * bins_per_half, bins - 1);
      ++histogram.counts[static_cast<int>(bin)];
    } else {
      ++(std::isfinite(place) ? histogram.outside : histogram.off_axis);
    }
  }
}

}  // namespace

double Histogram::EdgeOf(size_t bin) const {
  return std::lerp(range.low, range.high,
                   static_cast<double>(bin) / static_cast<double>(counts.size()));
}

absl::StatusOr<Histogram> ComputeHistogram(const Checkpoint& checkpoint, TensorId tensor,
                                           const HistogramRequest& request, const Work& work) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  work.Expect(info.bytes);
  Interval range = request.range.value_or(Interval{});
  if (!request.range) {
    work.Expect(info.bytes);
    CKPT_ASSIGN_OR_RETURN(range, FindRange(checkpoint, tensor, request.axis, work));
  }
  if (range.low > range.high) {
    return Histogram{.axis = request.axis, .off_axis = info.StoredElementCount()};
  }

  const Histogram empty = LayOut(request.axis, range, std::max(request.bins, 1),
                                 IsInteger(info.dtype) && request.axis == HistogramAxis::kValue);
  Histogram whole = empty;
  CKPT_RETURN_IF_ERROR(
      ScanTensor(checkpoint, tensor, work, [&](Segment& segment) -> absl::StatusOr<MergeStep> {
        Histogram part = empty;
        CKPT_RETURN_IF_ERROR(
            ForEachPlace(segment, request.axis, [&](auto places) { CountPlaces(places, part); }));
        return [&whole, part = std::move(part)] {
          std::ranges::transform(whole.counts, part.counts, whole.counts.begin(), std::plus<>());
          whole.outside += part.outside;
          whole.off_axis += part.off_axis;
        };
      }));
  return whole;
}

}  // namespace ckptscope
