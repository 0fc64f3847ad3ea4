#include "core/analysis/statistics/distribution.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace ckptscope {
namespace {

int64_t RankAt(double level, int64_t count) {
  return static_cast<int64_t>(level * static_cast<double>(count - 1));
}

double Interpolated(double level, int64_t count, auto value_of_rank) {
  const int64_t rank = RankAt(level, count);
  return std::lerp(value_of_rank(rank), value_of_rank(std::min(rank + 1, count - 1)),
                   (level * static_cast<double>(count - 1)) - static_cast<double>(rank));
}

// Sets the range. The counts are left at zero.
Sketch EmptySketch(double min, double p1, double p99, double max) {
  const double margin = (p99 / 4) - (p1 / 4);
  return margin > 0 ? Sketch{std::max(min, p1 - margin), std::min(max, p99 + margin)}
                    : Sketch{min, max};
}

// Fills in the counts from `items` rising values. `total_of(n)` is the count that the first n stand
// for.
Sketch Filled(Sketch sketch, size_t items, auto value_of, auto total_of) {
  const double half_bin = ((sketch.high / 2) - (sketch.low / 2)) / Sketch::kBins;
  if (half_bin <= 0) {
    sketch.counts[Sketch::kBins / 2] = static_cast<float>(total_of(items));
    return sketch;
  }
  std::array<double, Sketch::kBins - 1> edges{};
  for (int i = 0; i < std::ssize(edges); ++i)
    edges[i] = 2 * ((sketch.low / 2) + (half_bin * (i + 1)));
  // One binary search for each edge. They advance together and without branches, so they overlap in
  // the processor.
  std::array<size_t, Sketch::kBins> ends{};
  for (size_t left = items + 1; left > 1; left -= left / 2) {
    const size_t half = left / 2;
    for (size_t i = 0; i < edges.size(); ++i)
      ends[i] += half * static_cast<size_t>(value_of(ends[i] + half - 1) < edges[i]);
  }
  ends.back() = items;
  for (size_t bin = 0; bin < ends.size(); ++bin)
    sketch.counts[bin] =
        static_cast<float>(total_of(ends[bin]) - (bin == 0 ? 0 : total_of(ends[bin - 1])));
  return sketch;
}

}  // namespace

Distribution::Distribution(std::vector<Bucket> buckets) : buckets_(std::move(buckets)) {
  ends_.reserve(buckets_.size());
  int64_t total = 0;
  for (const Bucket& bucket : buckets_) ends_.push_back(total += bucket.count);
}

double Distribution::Quantile(double level) const {
  return Interpolated(level, count(), [this](int64_t rank) { return ValueOfRank(rank); });
}

const Bucket& Distribution::BucketAt(double level) const {
  return buckets_[BucketOfRank(RankAt(level, count()))];
}

Sketch Distribution::MakeSketch() const {
  const Sketch empty = EmptySketch(min(), BucketAt(0.01).low, BucketAt(0.99).high, max());
  return Filled(
      empty, buckets_.size(),
      [this](size_t i) { return std::midpoint(buckets_[i].low, buckets_[i].high); },
      [this](size_t buckets) { return buckets == 0 ? 0 : ends_[buckets - 1]; });
}

size_t Distribution::BucketOfRank(int64_t rank) const {
  return std::ranges::upper_bound(ends_, std::min(rank, count() - 1)) - ends_.begin();
}

double Distribution::ValueOfRank(int64_t rank) const {
  const size_t index = BucketOfRank(rank);
  const Bucket& bucket = buckets_[index];
  const auto before = static_cast<double>(rank - (ends_[index] - bucket.count));
  return std::lerp(bucket.low, bucket.high, (before + 0.5) / static_cast<double>(bucket.count));
}

double SortedValues::Quantile(double level) const {
  return Interpolated(level, count(), [this](int64_t rank) { return values_[rank]; });
}

Sketch SortedValues::MakeSketch() const {
  const Sketch empty =
      EmptySketch(min(), values_[RankAt(0.01, count())], values_[RankAt(0.99, count())], max());
  return Filled(
      empty, values_.size(), [this](size_t i) { return values_[i]; },
      [](size_t values) { return static_cast<int64_t>(values); });
}

}  // namespace ckptscope
