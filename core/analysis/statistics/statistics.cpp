#include "core/analysis/statistics/statistics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/analysis/reading_plan.h"
#include "core/analysis/scan.h"
#include "core/analysis/statistics/binned_pass.h"
#include "core/analysis/statistics/code_counter.h"
#include "core/base/numbers.h"

namespace ckptscope {
namespace {

constexpr int64_t kMostSorted = 4096;

Figures FiguresOf(const Distribution& distribution, double mean, double std) {
  return {.min = distribution.buckets().front().low,
          .max = distribution.buckets().back().high,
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

// Each bucket of `exact` holds one distinct value, and the buckets are in ascending order.
Figures ExactFigures(std::vector<Bucket> exact) {
  const double scale = ScaleFor(std::max(-exact.front().low, exact.back().low));
  const Distribution distribution(std::move(exact));
  const auto average = [&](auto term) {
    double sum = 0;
    for (const Bucket& bucket : distribution.buckets()) {
      sum += term(bucket.low * scale) * static_cast<double>(bucket.count);
    }
    return sum / static_cast<double>(distribution.count());
  };
  const bool is_constant = distribution.buckets().front().low == distribution.buckets().back().low;
  const double mean = is_constant ? distribution.buckets().front().low * scale
                                  : average([](double x) { return x; });
  const double variance = average([&](double x) { return (x - mean) * (x - mean); });
  return FiguresOf(distribution, mean / scale, std::sqrt(variance) / scale);
}

// Counts `value`, and says whether it is finite.
bool Tally(double value, int64_t count, Statistics& statistics) {
  if (std::isnan(value)) statistics.nan += count;
  if (std::isinf(value)) statistics.inf += count;
  if (value == 0) statistics.zeros += count;
  return std::isfinite(value);
}

absl::StatusOr<Statistics> BySorting(const Checkpoint& checkpoint, TensorId tensor,
                                     const Work& work) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  std::vector<std::byte> bytes;
  CKPT_RETURN_IF_ERROR(
      ScanTensor(checkpoint, tensor, work, [&](Segment& segment) -> absl::StatusOr<MergeStep> {
        std::vector<std::byte> part;
        CKPT_RETURN_IF_ERROR(segment.ForEachChunk(
            [&](auto chunk) { part.insert(part.end(), chunk.begin(), chunk.end()); }));
        return [&bytes, part = std::move(part)] {
          bytes.insert(bytes.end(), part.begin(), part.end());
        };
      }));

  Statistics statistics;
  std::vector<double> values(info.StoredElementCount());
  ToDoubles(info.dtype, bytes, values);
  std::erase_if(values, [&](double value) { return !Tally(value, 1, statistics); });
  if (values.empty()) return statistics;
  SortDoubles(values);
  std::vector<Bucket> exact;
  exact.reserve(values.size());
  for (const double value : values) exact.push_back({value, value, 1});
  statistics.figures = ExactFigures(std::move(exact));
  IncludeWideIntegers(info.dtype, bytes, statistics.integers.emplace());
  return statistics;
}

absl::StatusOr<Statistics> ByCountingCodes(const Checkpoint& checkpoint, TensorId tensor,
                                           const Work& work) {
  const DType dtype = checkpoint.tensor(tensor).dtype;
  CodeCounts codes;
  CKPT_RETURN_IF_ERROR(
      ScanTensor(checkpoint, tensor, work, [&](Segment& segment) -> absl::StatusOr<MergeStep> {
        CodeCounter counter(segment.element_count());
        CKPT_RETURN_IF_ERROR(
            segment.ForEachChunk([&](auto chunk) { counter.Add(chunk, WidthOf(dtype)); }));
        return [&codes, counts = counter.Take()] { MergeCounts(codes, counts); };
      }));

  Statistics statistics;
  std::vector<Bucket> exact;
  for (const auto& [code, count] : codes) {
    const double value = ToDouble(dtype, std::bit_cast<std::array<std::byte, 2>>(code).data());
    if (Tally(value, count, statistics)) exact.push_back({value, value, count});
  }
  std::ranges::stable_sort(exact, {}, &Bucket::low);
  if (!exact.empty()) statistics.figures = ExactFigures(std::move(exact));
  return statistics;
}

absl::StatusOr<Statistics> ByBinning(const Checkpoint& checkpoint, TensorId tensor,
                                     const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const BinnedPass pass, MeasureInBins(checkpoint, tensor, work));
  const Moments& moments = pass.moments;
  Statistics statistics{
      .nan = moments.nan, .inf = moments.inf, .zeros = moments.zeros, .integers = pass.integers};
  if (!pass.distribution) return statistics;

  const auto count = static_cast<double>(moments.finite);
  const double scale = pass.frame.moment_scale;
  const double shift = moments.sum / count;
  const double variance = std::max(0.0, (moments.sum_of_squares / count) - (shift * shift));
  const bool is_constant = moments.min == moments.max;
  Figures& figures = statistics.figures.emplace(FiguresOf(
      *pass.distribution, is_constant ? moments.min : ((pass.frame.pivot * scale) + shift) / scale,
      is_constant ? 0 : std::sqrt(variance) / scale));
  figures.min = moments.min;
  figures.max = moments.max;
  figures.has_exact_quantiles = is_constant;
  return statistics;
}

absl::StatusOr<Statistics> ByBestMethod(const Checkpoint& checkpoint, TensorId tensor,
                                        const Work& work) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  CKPT_RETURN_IF_ERROR(info.problem);
  if (!IsNumeric(info.dtype)) {
    CKPT_RETURN_IF_ERROR(VerifyTensor(checkpoint, tensor, work));
    return Statistics{};
  }
  if (info.StoredElementCount() <= kMostSorted) return BySorting(checkpoint, tensor, work);
  if (WidthOf(info.dtype) <= 2) return ByCountingCodes(checkpoint, tensor, work);
  return ByBinning(checkpoint, tensor, work);
}

// Returns the index at which each batch starts, followed by the number of tensors.
std::vector<size_t> BatchStarts(const Checkpoint& checkpoint, std::span<const TensorId> tensors) {
  constexpr int64_t kBatchCost = 2 << 20;
  constexpr int64_t kCostOfAnyTensor = 8 << 10;
  std::vector<size_t> starts;
  int64_t cost = kBatchCost;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const int64_t added =
        std::min(checkpoint.tensor(tensors[i]).bytes, kBatchCost) + kCostOfAnyTensor;
    if (cost + added > kBatchCost) {
      starts.push_back(i);
      cost = 0;
    }
    cost += added;
  }
  starts.push_back(tensors.size());
  return starts;
}

std::string FormatBound(DType dtype, double value, Precision precision) {
  return precision == Precision::kExact ? FormatExactAs(dtype, value) : FormatRounded(value);
}

}  // namespace

std::string Statistics::FormatMin(DType dtype, Precision precision) const {
  if (integers) return FormatInteger(integers->min);
  return figures ? FormatBound(dtype, figures->min, precision) : "";
}

std::string Statistics::FormatMax(DType dtype, Precision precision) const {
  if (integers) return FormatInteger(integers->max);
  return figures ? FormatBound(dtype, figures->max, precision) : "";
}

absl::StatusOr<Statistics> ComputeStatistics(const Checkpoint& checkpoint, TensorId tensor,
                                             const Work& work) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  if (info.slices.empty()) {
    for (const auto& [home, id] : checkpoint.OriginsOf(tensor)) {
      if (const auto* known = dynamic_cast<const KnownStatistics*>(home->FormatDataOf(id)))
        return known->result;
    }
  }
  CKPT_ASSIGN_OR_RETURN(Statistics statistics, ByBestMethod(checkpoint, tensor, work));
  statistics.count = info.StoredElementCount();
  if (!statistics.figures || !IsInteger(info.dtype)) {
    statistics.integers.reset();
  } else if (WidthOf(info.dtype) < 8) {
    statistics.integers = {absl::int128(statistics.figures->min),
                           absl::int128(statistics.figures->max)};
  }
  return statistics;
}

absl::Status ComputeStatistics(
    const Checkpoint& checkpoint, std::span<const TensorId> tensors, const Work& work,
    absl::FunctionRef<void(TensorId, const absl::StatusOr<Statistics>&)> report) {
  int64_t bytes = 0;
  for (const TensorId tensor : tensors) {
    const TensorInfo& info = checkpoint.tensor(tensor);
    if (info.problem.ok()) bytes = SaturatingAdd(bytes, info.bytes);
  }
  work.Expect(bytes);
  const auto plan = PlanReading(&checkpoint, tensors);

  const std::vector<size_t> starts = BatchStarts(checkpoint, tensors);
  return ParallelReduce(starts.size() - 1, [&](size_t number) -> absl::StatusOr<MergeStep> {
    const auto batch = tensors.subspan(starts[number], starts[number + 1] - starts[number]);
    std::vector<absl::StatusOr<Statistics>> results;
    results.reserve(batch.size());
    for (const TensorId tensor : batch)
      results.push_back(ComputeStatistics(checkpoint, tensor, work));
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    return [&report, batch, results = std::move(results)] {
      for (size_t i = 0; i < batch.size(); ++i) report(batch[i], results[i]);
    };
  });
}

}  // namespace ckptscope
