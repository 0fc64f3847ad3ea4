#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/analysis/rows/row_join.h"

namespace ckptscope {

// Independent runs learn the same embedding up to a rotation. Every function here takes a join
// whose sides have numeric rows of the same width.

// The rotation that best maps B's rows to A's (orthogonal Procrustes).
struct Alignment {
  int64_t dim = 0;
  std::vector<double> rotation;  // Row-major. Multiply a row of B by this matrix.
  int64_t fitted_rows = 0;       // All common rows, or an evenly spaced sample if there are many.

  // Whether there are so few rows for this width that any data would align well.
  bool IsUnderdetermined() const { return fitted_rows < 2 * dim; }

  // Rotates concatenated rows of B in place.
  void Rotate(std::span<double> rows) const;
};

absl::StatusOr<Alignment> Align(const RowJoin& join, const Work& work = {});

// Whether distances are meaningless without an alignment. False if there are too few rows to tell.
absl::StatusOr<bool> LooksRotated(const RowJoin& join, const Work& work = {});

struct NeighbourOverlap {
  int64_t sampled_rows = 0;
  int64_t neighbours = 0;
  double share = 0;  // The fraction of a row's neighbours in A that are also neighbours in B.
};

// Samples common rows evenly, and finds their exact cosine neighbours among all common rows.
absl::StatusOr<NeighbourOverlap> MeasureOverlap(const RowJoin& join, int64_t most_rows,
                                                int64_t neighbours, const Work& work = {});

}  // namespace ckptscope
