#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/work.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// A unit is one output of a layer: an index of a matrix's last axis, or of its first in PyTorch.
struct UnitQuery {
  TensorHandle weight;
  bool has_units_first = false;
  double largest_weight = 0;  // The largest |value| of `weight`.

  // With these, a unit that no longer gets a gradient counts as dead too.
  TensorHandle m;
  TensorHandle v;
  double largest_m = 0;  // The largest |m| of the whole save.
};

struct UnitHealth {
  int64_t count = 0;
  std::vector<int64_t> dead;  // Ascending.
  int64_t tiny = 0;           // The dead units whose weights are near zero.
  // Units that have the same bits as another. Empty unless a quarter or more of the units do.
  std::vector<int64_t> twins;

  double dead_share() const {
    return static_cast<double>(dead.size()) / static_cast<double>(count);
  }
};

// Whether there are enough units, of enough values, to judge, and few enough to keep a list of.
bool CanJudgeUnits(const Shape& shape, bool has_units_first);

// A few values show that a unit is alive and unlike the others, so a healthy matrix is barely read.
absl::StatusOr<UnitHealth> JudgeUnits(const UnitQuery& query, const Work& work);

}  // namespace ckptscope
