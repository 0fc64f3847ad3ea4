#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/analysis/plots/projection.h"
#include "core/analysis/rows/row_join.h"

namespace ckptscope {

// Two runs that started apart learn the same embedding in other directions. All of these take a
// join whose sides have numeric rows of one width.

// The rotation that lays B's rows best on A's: orthogonal Procrustes.
struct Alignment {
  int64_t dim = 0;
  std::vector<double> rotation;  // Row by row; a row of B times this.
  int64_t fitted_rows = 0;       // Common rows at even steps; all, unless they are very many.

  // So few rows of this width align well with anything.
  bool IsUnderdetermined() const { return fitted_rows < 2 * dim; }

  // Rows of B, one after another.
  void Rotate(std::span<double> rows) const;
};

absl::StatusOr<Alignment> Align(const RowJoin& join, const Work& work = {});

// Whether distances mean nothing without an alignment. False if the rows are too few to tell.
absl::StatusOr<bool> LooksRotated(const RowJoin& join, const Work& work = {});

struct NeighbourOverlap {
  int64_t sampled_rows = 0;
  int64_t neighbours = 0;
  double share = 0;  // Of a row's nearest in A, those that are among its nearest in B.
};

// For common rows at even steps, each searched exactly, by cosine, among all common rows.
absl::StatusOr<NeighbourOverlap> MeasureOverlap(const RowJoin& join, int64_t most_rows,
                                                int64_t neighbours, const Work& work = {});

// Both sides on one pair of principal components: each row's point in A, then its point in B. It
// has `wanted` and a sample of the others. `alignment` may be null.
absl::StatusOr<Projection> ProjectJointly(const RowJoin& join, std::span<const RowPair> wanted,
                                          const Alignment* alignment, const Work& work = {});

// The values of those rows as doubles, with B's rotated if there is an `alignment`.
absl::StatusOr<std::pair<std::vector<double>, std::vector<double>>> ReadAligned(
    const RowJoin& join, std::span<const RowPair> rows, const Alignment* alignment);

}  // namespace ckptscope
