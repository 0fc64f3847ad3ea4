#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/analysis/rows/rows.h"

namespace ckptscope {

// Rows projected on their first two principal components.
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

// Sets x and y of each point. `values` holds the points' rows, concatenated.
absl::Status PlacePoints(std::span<const double> values, const Work& work, Projection& projection);

// Projects all rows if there are few, or else an evenly spaced sample.
absl::StatusOr<Projection> ProjectRows(const Rows& rows, const Work& work = {});

}  // namespace ckptscope
