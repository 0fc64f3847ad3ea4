#pragma once

#include <array>
#include <span>
#include <vector>

#include <absl/status/statusor.h>

#include "core/base/work.h"
#include "core/embeddings/umap_layout.h"

namespace ckptscope {

// The plane in which a sample of rows varies most.
struct PrincipalAxes {
  std::vector<double> mean;
  std::array<std::vector<double>, 2> directions;
  std::array<double, 2> variance_shares{};

  // `values` holds the rows, one after another. Rows that are zero, not finite or far larger than
  // the others do not count, and equal rows count once.
  static absl::StatusOr<PrincipalAxes> Fit(std::span<const double> values, size_t dim,
                                           const Work& work);
  MapPoint Project(std::span<const double> row) const;
};

}  // namespace ckptscope
