#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "core/analysis/health/step_counters.h"
#include "core/findings/findings.h"

namespace ckptscope {

struct ValueRange {
  int64_t count = 0;
  int64_t non_finite = 0;
  double min = HUGE_VAL;  // These three cover the finite values.
  double max = -HUGE_VAL;
  double l2 = 0;

  bool IsAll(double value) const { return non_finite == 0 && min == value && max == value; }
  double largest() const { return std::max(-min, max); }
  double scale() const { return l2 / std::sqrt(static_cast<double>(count)); }
};

// The inputs that every group of checks shares, and the findings so far.
struct Inspection {
  const Model& model;
  const CheckOptions& options;  // Includes the statistics of every tensor.
  const Work& work;
  std::vector<StepCounter> counters;
  std::vector<Finding> findings;

  // Null if the tensor cannot be read.
  const Statistics* StatisticsOf(TensorId tensor) const {
    const auto& result = *options.known[IndexOf(tensor)];
    return result.ok() ? &*result : nullptr;
  }
  bool IsReadable(VariableId variable) const;
  // Whether training has settled, and one of the weight's slots is not all zero.
  bool IsLearning(VariableId weight) const;
  // Over all the parts of its values. None if a part cannot be read.
  std::optional<ValueRange> RangeOf(VariableId variable) const;
};

// These functions return no status, because a failed read loses only its own finding.
void CheckFiles(Inspection& inspection);
void CheckValues(Inspection& inspection);
void CheckTables(Inspection& inspection);
void CheckOptimizer(Inspection& inspection);
void CheckMatrices(Inspection& inspection);
void CheckBatchNorm(Inspection& inspection);
// For the check of a format whose description can have problems.
void ReportUnreadableGraphs(Inspection& inspection);

}  // namespace ckptscope
