#pragma once

#include <cstdint>
#include <optional>

#include "core/analysis/statistics/statistics.h"

namespace ckptscope {

// What a layer map can be coloured by.
enum class WeightFigure : std::uint8_t { kScale, kLargest, kZeros, kDeadUnits, kAdamUpdate };

// What is known of one weight. Any part may be missing.
struct WeightFacts {
  const Statistics* values = nullptr;
  const Statistics* m = nullptr;
  const Statistics* v = nullptr;
  std::optional<double> dead_share;

  // NaN if the weight has values that are not finite. Adam's update is RMS(m) / √mean(v), in units
  // of the learning rate.
  std::optional<double> Get(WeightFigure figure) const;
};

}  // namespace ckptscope
