#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "core/analysis/matrix.h"

namespace ckptscope {

// The L2 norms of some neighbouring rows or columns.
struct NormGroup {
  // Over the finite norms; `min` is above `max` if there are none.
  double min = HUGE_VAL;
  double max = -HUGE_VAL;
  int64_t largest_line = 0;
  int64_t finite = 0;
  int64_t zero = 0;
  int64_t non_finite = 0;

  void Add(int64_t line, double norm);
};

struct Norms {
  MatrixAxis axis = MatrixAxis::kRows;
  Division lines;
  std::vector<NormGroup> groups;
  NormGroup all;
};

// Computes the norms of the rows or columns in `lines`, in at most `most_groups` groups. Rows or
// columns with no stored elements are skipped.
absl::StatusOr<Norms> ComputeNorms(const Checkpoint& checkpoint, TensorId tensor, MatrixAxis axis,
                                   Extent lines, int most_groups, const Work& work = {});

}  // namespace ckptscope
