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

ScopeStatistics::ScopeStatistics(const NameTree& tree,
                                 absl::FunctionRef<const Statistics*(TensorId)> statistics_of) {
  // Backwards, so that a scope is complete when it is reached. The innermost open scope is last.
  std::vector<Entry> open;
  for (NodeId node = tree.size() - 1; node != NameTree::kRoot; --node) {
    PooledStatistics pooled;
    if (!open.empty() && open.back().first == node) {
      pooled = open.back().second;
      open.pop_back();
    }
    const std::optional<TensorId> tensor = tree.node(node).tensor;
    if (!tensor && !pooled.empty()) scopes_.emplace_back(node, pooled);
    if (const Statistics* own = tensor ? statistics_of(*tensor) : nullptr) pooled.Add(*own);
    const NodeId parent = tree.node(node).parent;
    if (open.empty() || open.back().first != parent) open.emplace_back(parent, PooledStatistics());
    open.back().second.Add(pooled);
  }
  scopes_.shrink_to_fit();
}

std::optional<Statistics> ScopeStatistics::Of(NodeId scope) const {
  const auto found = std::ranges::lower_bound(scopes_, scope, std::greater<>(), &Entry::first);
  return found != scopes_.end() && found->first == scope ? std::optional(found->second.Get())
                                                         : std::nullopt;
}

}  // namespace ckptscope
