#include "core/analysis/statistics/distribution.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ckptscope {

Distribution::Distribution(std::vector<Bucket> buckets) : buckets_(std::move(buckets)) {
  ends_.reserve(buckets_.size());
  int64_t total = 0;
  for (const Bucket& bucket : buckets_) ends_.push_back(total += bucket.count);
}

double Distribution::Quantile(double level) const {
  const double position = level * static_cast<double>(count() - 1);
  const auto rank = static_cast<int64_t>(position);
  return std::lerp(ValueOfRank(rank), ValueOfRank(std::min(rank + 1, count() - 1)),
                   position - static_cast<double>(rank));
}

const Bucket& Distribution::BucketAt(double level) const {
  return buckets_[BucketOfRank(static_cast<int64_t>(level * static_cast<double>(count() - 1)))];
}

Sketch Distribution::MakeSketch() const {
  Sketch sketch{.low = buckets_.front().low, .high = buckets_.back().high};
  const double p1 = BucketAt(0.01).low;
  const double p99 = BucketAt(0.99).high;
  if (const double margin = (p99 / 4) - (p1 / 4); margin > 0) {
    sketch.low = std::max(sketch.low, p1 - margin);
    sketch.high = std::min(sketch.high, p99 + margin);
  }
  for (const Bucket& bucket : buckets_) {
    const double place =
        FractionBetween(std::midpoint(bucket.low, bucket.high), sketch.low, sketch.high);
    const double bin =
        std::clamp((std::isnan(place) ? 0.5 : place) * Sketch::kBins, 0.0, Sketch::kBins - 1.0);
    sketch.counts[static_cast<size_t>(bin)] += static_cast<float>(bucket.count);
  }
  return sketch;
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

}  // namespace ckptscope
