#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/analysis/statistics/statistics.h"
#include "core/model/names/name_tree.h"

namespace ckptscope {

// The statistics of several tensors together, as far as they follow from each one's own. So there
// are no quantiles and no sketch.
class PooledStatistics {
 public:
  void Add(const Statistics& part);
  void Add(const PooledStatistics& other);

  bool empty() const { return count_ == 0; }
  Statistics Get() const;

 private:
  int64_t count_ = 0;
  int64_t nan_ = 0;
  int64_t inf_ = 0;
  int64_t zeros_ = 0;
  double min_ = HUGE_VAL;
  double max_ = -HUGE_VAL;
  double mean_ = 0;
  double spread_ = 0;  // The root of the sum of squared deviations from the mean.
};

// The pooled statistics of the scopes of a tree.
class ScopeStatistics {
 public:
  ScopeStatistics() = default;
  // `statistics_of` returns null for a tensor that does not count.
  ScopeStatistics(const NameTree& tree,
                  absl::FunctionRef<const Statistics*(TensorId)> statistics_of);

  // None for a node that is a tensor itself, or that holds no tensor that counts.
  std::optional<Statistics> Of(NodeId scope) const;

 private:
  using Entry = std::pair<NodeId, PooledStatistics>;
  std::vector<Entry> scopes_;  // In falling order.
};

}  // namespace ckptscope
