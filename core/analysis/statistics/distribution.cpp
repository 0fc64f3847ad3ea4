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

// Fills a sketch from rising values. It has no branch on them, which would often be mispredicted.
class SketchFiller {
 public:
  explicit SketchFiller(Sketch empty)
      : sketch_(empty), half_width_((empty.high / 2) - (empty.low / 2)) {}

  // `end` is the number of values up to and including this one.
  void Add(double value, int64_t end) {
    const double place = half_width_ > 0 ? ((value / 2) - (sketch_.low / 2)) / half_width_ : 0.5;
    ends_[static_cast<int>(std::min(std::max(place * Sketch::kBins, 0.0), Sketch::kBins - 1.0))] =
        end;
  }

  Sketch Finish() {
    int64_t counted = 0;
    for (size_t bin = 0; bin < ends_.size(); ++bin) {
      const int64_t end = std::max(counted, ends_[bin]);
      sketch_.counts[bin] = static_cast<float>(end - std::exchange(counted, end));
    }
    return sketch_;
  }

 private:
  Sketch sketch_;
  double half_width_;
  std::array<int64_t, Sketch::kBins> ends_{};
};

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
  SketchFiller filler(EmptySketch(min(), BucketAt(0.01).low, BucketAt(0.99).high, max()));
  for (size_t i = 0; i < buckets_.size(); ++i)
    filler.Add(std::midpoint(buckets_[i].low, buckets_[i].high), ends_[i]);
  return filler.Finish();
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
  SketchFiller filler(
      EmptySketch(min(), values_[RankAt(0.01, count())], values_[RankAt(0.99, count())], max()));
  for (int64_t end = 0; const double value : values_) filler.Add(value, ++end);
  return filler.Finish();
}

}  // namespace ckptscope
