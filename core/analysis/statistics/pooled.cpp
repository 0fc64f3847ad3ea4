#include "core/analysis/statistics/pooled.h"

#include <algorithm>

#include "core/base/numbers.h"

namespace ckptscope {

void PooledStatistics::Add(const Statistics& part) {
  PooledStatistics own;
  own.count_ = part.count;
  own.nan_ = part.nan;
  own.inf_ = part.inf;
  own.zeros_ = part.zeros;
  if (const std::optional<Figures>& figures = part.figures) {
    own.min_ = figures->min;
    own.max_ = figures->max;
    own.mean_ = figures->mean;
    own.spread_ = figures->std * std::sqrt(static_cast<double>(part.count - part.non_finite()));
  }
  Add(own);
}

void PooledStatistics::Add(const PooledStatistics& other) {
  const auto mine = static_cast<double>(count_ - nan_ - inf_);
  const auto theirs = static_cast<double>(other.count_ - other.nan_ - other.inf_);
  if (theirs > 0) {
    const double share = theirs / (mine + theirs);
    spread_ = std::hypot(spread_, other.spread_, (other.mean_ - mean_) * std::sqrt(mine * share));
    mean_ = std::lerp(mean_, other.mean_, share);
  }
  count_ = SaturatingAdd(count_, other.count_);
  nan_ += other.nan_;
  inf_ += other.inf_;
  zeros_ += other.zeros_;
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
}

Statistics PooledStatistics::Get() const {
  Statistics all{.count = count_, .nan = nan_, .inf = inf_, .zeros = zeros_};
  const double root = std::sqrt(static_cast<double>(count_ - nan_ - inf_));
  if (root > 0)
    all.figures = Figures{.min = min_,
                          .max = max_,
                          .mean = mean_,
                          .std = spread_ / root,
                          .l2 = std::hypot(mean_ * root, spread_)};
  return all;
}

}  // namespace ckptscope
