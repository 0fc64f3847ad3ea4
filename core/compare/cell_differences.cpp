#include "core/compare/cell_differences.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/statistics/difference.h"
#include "core/analysis/statistics/distribution.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

using Values = std::span<const double>;

absl::Status AppendValues(const TensorHandle& tensor, const Box& box, std::vector<double>& values) {
  CKPT_ASSIGN_OR_RETURN(const Region region, ReadRegion(*tensor.checkpoint, tensor.id, box));
  values.resize(values.size() + region.count);
  ToDoubles(region.dtype, region.numbers, std::span(values).last(region.count));
  return absl::OkStatus();
}

// `body` is also given the row-major position in the overlap at which the values start.
absl::Status ScanOverlap(const TensorHandle& a, const TensorHandle& b, const Work& work,
                         absl::FunctionRef<MergeStep(int64_t first, Values a, Values b)> body) {
  constexpr int64_t kBatch = 128 << 10;
  const Shape shape = OverlapOf(a.info().shape, b.info().shape);
  const int64_t count = ElementCount(shape);
  work.Expect(count);
  return ParallelReduce(CeilDivide(count, kBatch), [&](size_t number) -> absl::StatusOr<MergeStep> {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const int64_t first = static_cast<int64_t>(number) * kBatch;
    std::vector<double> of_a;
    std::vector<double> of_b;
    for (const Box& box : BoxesOfRun(shape, {first, std::min(kBatch, count - first)})) {
      CKPT_RETURN_IF_ERROR(AppendValues(a, box, of_a));
      CKPT_RETURN_IF_ERROR(AppendValues(b, box, of_b));
    }
    work.Advance(std::ssize(of_a));
    return body(first, of_a, of_b);
  });
}

struct Candidate {
  double size;
  int64_t position;
  double a;
  double b;
};

// Returns a negative number if the values are the same. +0 and -0 count as different.
double SizeOfChange(double a, double b) {
  if ((a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b))) return -1;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(b - a) : HUGE_VAL;
}

void KeepLargest(std::vector<Candidate>& candidates, size_t most) {
  std::ranges::sort(candidates, {},
                    [](const Candidate& each) { return std::pair(-each.size, each.position); });
  if (candidates.size() > most) candidates.resize(most);
}

}  // namespace

absl::StatusOr<std::vector<CellChange>> FindLargestChanges(const TensorHandle& a,
                                                           const TensorHandle& b, size_t most,
                                                           const Work& work) {
  std::vector<Candidate> largest;
  CKPT_RETURN_IF_ERROR(
      ScanOverlap(a, b, work, [&](int64_t first, Values of_a, Values of_b) -> MergeStep {
        std::vector<Candidate> found;
        double threshold = -1;
        for (size_t i = 0; i < of_a.size(); ++i) {
          const double size = SizeOfChange(of_a[i], of_b[i]);
          if (size <= threshold) continue;
          found.push_back({size, first + static_cast<int64_t>(i), of_a[i], of_b[i]});
          if (found.size() < 4 * most) continue;
          KeepLargest(found, most);
          threshold = found.back().size;
        }
        return [&largest, most, found = std::move(found)] {
          largest.insert(largest.end(), found.begin(), found.end());
          KeepLargest(largest, most);
        };
      }));
  const Shape shape = OverlapOf(a.info().shape, b.info().shape);
  std::vector<CellChange> changes(largest.size());
  std::ranges::transform(largest, changes.begin(), [&](const Candidate& each) {
    return CellChange{IndexAt(shape, each.position), each.a, each.b};
  });
  return changes;
}

absl::StatusOr<Density> ComputeDensity(const TensorHandle& a, const TensorHandle& b,
                                       const Work& work) {
  // A plot axis cannot show larger values.
  const auto is_drawable = [](double x, double y) {
    return std::abs(x) < 1e200 && std::abs(y) < 1e200;
  };
  Density density{.range = {HUGE_VAL, -HUGE_VAL}};
  Interval& range = density.range;
  CKPT_RETURN_IF_ERROR(
      ScanOverlap(a, b, work, [&](int64_t /*first*/, Values of_a, Values of_b) -> MergeStep {
        Interval part{HUGE_VAL, -HUGE_VAL};
        for (size_t i = 0; i < of_a.size(); ++i) {
          if (is_drawable(of_a[i], of_b[i]))
            part = {std::min({part.low, of_a[i], of_b[i]}),
                    std::max({part.high, of_a[i], of_b[i]})};
        }
        return [&range, part] {
          range = {std::min(range.low, part.low), std::max(range.high, part.high)};
        };
      }));
  if (range.low > range.high) return density;
  if (const double least = std::max(std::abs(range.high) * 1e-9, 1e-100);
      range.high - range.low < least)
    range = {range.low - std::max(least, 0.5), range.high + std::max(least, 0.5)};

  density.counts.resize(Density::kBins * Density::kBins);
  const auto bin_of = [&](double value) {
    return std::min(
        static_cast<int>(FractionBetween(value, range.low, range.high) * Density::kBins),
        Density::kBins - 1);
  };
  CKPT_RETURN_IF_ERROR(
      ScanOverlap(a, b, work, [&](int64_t /*first*/, Values of_a, Values of_b) -> MergeStep {
        std::vector<int64_t> counts(Density::kBins * Density::kBins);
        for (size_t i = 0; i < of_a.size(); ++i) {
          if (is_drawable(of_a[i], of_b[i]))
            ++counts[(bin_of(of_b[i]) * Density::kBins) + bin_of(of_a[i])];
        }
        return [&density, counts = std::move(counts)] {
          std::ranges::transform(density.counts, counts, density.counts.begin(), std::plus<>());
        };
      }));
  return density;
}

}  // namespace ckptscope
