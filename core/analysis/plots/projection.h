#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/analysis/rows/rows.h"

namespace ckptscope {

// Rows on their first two principal components.
struct Projection {
  struct Point {
    int64_t row = 0;
    std::string id;
    double x = 0;
    double y = 0;
  };

  std::vector<Point> points;  // Rows that are not finite are left out.
  bool is_sample = false;
  std::array<double, 2> variance_shares{};
};

// Gives each of its points a place. `values` has their rows, one after another.
absl::Status PlacePoints(std::span<const double> values, const Work& work, Projection& projection);

// Of all rows if they are few, or else of rows at even steps.
absl::StatusOr<Projection> ProjectRows(const Rows& rows, const Work& work = {});

}  // namespace ckptscope
