#pragma once

#include <cmath>
#include <cstdint>

#include "core/analysis/statistics/statistics.h"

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

}  // namespace ckptscope
