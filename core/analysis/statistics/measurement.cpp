#include "core/analysis/statistics/measurement.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/analysis/scan.h"
#include "core/analysis/statistics/bins.h"

namespace ckptscope {
namespace {

constexpr int64_t kMostSorted = 4096;

Figures FiguresOf(const auto& distribution, double mean, double std) {
  return {.min = distribution.min(),
          .max = distribution.max(),
          .mean = mean,
          .std = std,
          .l2 = std::hypot(mean, std) * std::sqrt(static_cast<double>(distribution.count())),
          .p1 = distribution.Quantile(0.01),
          .p25 = distribution.Quantile(0.25),
          .p50 = distribution.Quantile(0.5),
          .p75 = distribution.Quantile(0.75),
          .p99 = distribution.Quantile(0.99),
          .sketch = distribution.MakeSketch()};
}

Figures ExactFigures(const auto& values) {
  const double scale = ScaleFor(std::max(-values.min(), values.max()));
  const auto count = static_cast<double>(values.count());
  const double mean = values.min() == values.max()
                          ? values.min() * scale
                          : values.SumOf([&](double x) { return x * scale; }) / count;
  const double squares =
      values.SumOf([&](double x) { return ((x * scale) - mean) * ((x * scale) - mean); });
  return FiguresOf(values, mean / scale, std::sqrt(squares / count) / scale);
}

// Counts `value`, and says whether it is finite.
inline bool Tally(double value, int64_t count, Statistics& statistics) {
  statistics.zeros += value == 0 ? count : 0;
  if (std::isfinite(value)) return true;
  (std::isnan(value) ? statistics.nan : statistics.inf) += count;
  return false;
}

// Sorts the finite values, and widens them afterwards, since floats sort twice as fast.
template <typename Real>
Statistics FromValues(std::span<Real> values) {
  Statistics statistics;
  const auto is_not_finite = [&](Real value) {
    return !std::isfinite(value) && !Tally(value, 1, statistics);
  };
  values =
      values.first(std::remove_if(values.begin(), values.end(), is_not_finite) - values.begin());
  if (values.empty()) return statistics;
  SortNumbers(values);
  std::array<double, kMostSorted> sorted;  // NOLINT(*-member-init): written before it is read.
  std::ranges::copy(values, sorted.begin());
  statistics.zeros = std::ssize(std::ranges::equal_range(values, 0));
  statistics.figures = ExactFigures(SortedValues(std::span(sorted).first(values.size())));
  return statistics;
}

Statistics FromElements(DType dtype, std::span<const std::byte> elements) {
  if (elements.empty()) return {};
  const size_t count = elements.size() / WidthOf(dtype);
  if (dtype == DType::kFloat32) {
    std::array<float, kMostSorted> floats;  // NOLINT(*-member-init): written before it is read.
    std::memcpy(floats.data(), elements.data(), elements.size());
    return FromValues(std::span(floats).first(count));
  }
  std::vector<double> doubles(count);
  ToDoubles(dtype, elements, doubles);
  return FromValues(std::span(doubles));
}

Statistics FromCountsOfValues(DType dtype, const CodeCounts& codes) {
  Statistics statistics;
  std::vector<Bucket> exact;
  for (const auto& [code, count] : codes) {
    const double value = ToDouble(dtype, std::bit_cast<std::array<std::byte, 2>>(code).data());
    if (Tally(value, count, statistics)) exact.push_back({value, value, count});
  }
  std::ranges::stable_sort(exact, {}, &Bucket::low);
  if (!exact.empty()) statistics.figures = ExactFigures(Distribution(std::move(exact)));
  return statistics;
}

Figures BinnedFigures(const Distribution& distribution, const Moments& moments,
                      const Frame& frame) {
  const auto count = static_cast<double>(moments.finite);
  const double scale = frame.moment_scale;
  const double shift = moments.sum / count;
  const double variance = std::max(0.0, (moments.sum_of_squares / count) - (shift * shift));
  const bool is_constant = moments.min == moments.max;
  Figures figures =
      FiguresOf(distribution, is_constant ? moments.min : ((frame.pivot * scale) + shift) / scale,
                is_constant ? 0 : std::sqrt(variance) / scale);
  figures.min = moments.min;
  figures.max = moments.max;
  figures.has_exact_quantiles = is_constant;
  return figures;
}

void Include(const IntegerRange& more, IntegerRange& range) {
  range = {std::min(range.min, more.min), std::max(range.max, more.max)};
}

template <typename T>
IntegerRange RangeOf(std::span<const std::byte> elements) {
  T lowest = std::numeric_limits<T>::max();
  T highest = std::numeric_limits<T>::min();
  for (size_t at = 0; at < elements.size(); at += sizeof(T)) {
    T value;
    std::memcpy(&value, &elements[at], sizeof value);
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  return {lowest, highest};
}

}  // namespace

void Gathered::Merge(const Gathered& next) {
  elements.insert(elements.end(), next.elements.begin(), next.elements.end());
  MergeCounts(codes, next.codes);
  moments.Merge(next.moments);
  Include(next.integers, integers);
}

Measurement::Measurement(const Checkpoint& checkpoint, TensorId tensor)
    : checkpoint_(&checkpoint),
      tensor_(tensor),
      dtype_(checkpoint.tensor(tensor).dtype),
      count_(checkpoint.tensor(tensor).StoredElementCount()) {
  if (count_ > kMostSorted)
    method_ = WidthOf(dtype_) <= 2 ? Method::kCountValues : Method::kCountBins;
}

absl::StatusOr<Measurement> Measurement::Begin(const Checkpoint& checkpoint, TensorId tensor) {
  Measurement measurement(checkpoint, tensor);
  if (measurement.method_ == Method::kCountBins) {
    CKPT_ASSIGN_OR_RETURN(measurement.frame_, FirstFrameFor(checkpoint, tensor));
  }
  return measurement;
}

void Measurement::Add(std::span<const std::byte> elements, CodeCounter& counter,
                      Gathered& part) const {
  // A double holds any narrower integer exactly.
  if (dtype_ == DType::kInt64) Include(RangeOf<int64_t>(elements), part.integers);
  if (dtype_ == DType::kUInt64) Include(RangeOf<uint64_t>(elements), part.integers);
  switch (method_) {
    case Method::kSort:
      part.elements.insert(part.elements.end(), elements.begin(), elements.end());
      break;
    case Method::kCountValues:
      counter.Add(elements, WidthOf(dtype_));
      break;
    case Method::kCountBins:
      AddToBins(dtype_, frame_, elements, counter, part.moments);
      break;
  }
}

absl::StatusOr<Gathered> Measurement::Read(const Work& work) const {
  Gathered whole;
  CKPT_RETURN_IF_ERROR(
      ScanTensor(*checkpoint_, tensor_, work, [&](Segment& segment) -> absl::StatusOr<MergeStep> {
        // Most tensors are one segment, which needs no merging.
        const bool is_all = segment.element_count() == count_;
        Gathered part;
        Gathered& into = is_all ? whole : part;
        CodeCounter counter;
        CKPT_RETURN_IF_ERROR(segment.ForEachChunk([&](auto chunk) { Add(chunk, counter, into); }));
        into.codes = counter.Take();
        if (is_all) return [] {};
        return [&whole, part = std::move(part)] { whole.Merge(part); };
      }));
  return whole;
}

absl::StatusOr<Statistics> Measurement::Finish(Gathered whole, const Work& work) {
  Statistics statistics;
  switch (method_) {
    case Method::kSort:
      statistics = FromElements(dtype_, whole.elements);
      break;
    case Method::kCountValues:
      statistics = FromCountsOfValues(dtype_, whole.codes);
      break;
    case Method::kCountBins: {
      CKPT_ASSIGN_OR_RETURN(statistics, FromBins(whole, work));
      break;
    }
  }
  statistics.count = count_;
  if (const std::optional<Figures>& figures = statistics.figures; figures && IsInteger(dtype_)) {
    statistics.integers =
        WidthOf(dtype_) == 8 ? whole.integers
                             : IntegerRange{absl::int128(figures->min), absl::int128(figures->max)};
  }
  return statistics;
}

absl::StatusOr<Statistics> Measurement::FromBins(Gathered& whole, const Work& work) {
  // Each pass gains seven bits at least.
  constexpr int kMostPasses = 12;
  for (int passes = 1;; ++passes) {
    const Moments moments = whole.moments;
    Statistics statistics{.nan = moments.nan, .inf = moments.inf, .zeros = moments.zeros};
    if (moments.finite == 0) return statistics;
    const Distribution found = DistributionOfBins(dtype_, frame_, std::move(whole.codes), moments);
    const std::optional<Frame> better = BetterFrame(dtype_, frame_, found, moments);
    if (!better || passes == kMostPasses) {
      statistics.figures = BinnedFigures(found, moments, frame_);
      return statistics;
    }
    frame_ = *better;
    work.Expect(checkpoint_->tensor(tensor_).bytes);
    CKPT_ASSIGN_OR_RETURN(whole, Read(work));
  }
}

}  // namespace ckptscope
