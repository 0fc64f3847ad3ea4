#pragma once

#include <array>

#include "core/embeddings/umap_layout.h"

namespace ckptscope {

// The linear function that best predicts the points' places on a map. UMAP would leave a row that
// moved part of the way to another cluster in its old one; this shows such a move in proportion.
class MapSlope {
 public:
  MapSlope() = default;
  MapSlope(const Points& points, std::span<const MapPoint> places);

  // Where a point at `place` goes when it changes from `before` to `after`.
  MapPoint Shift(MapPoint place, std::span<const float> before, std::span<const float> after) const;

 private:
  std::array<std::vector<float>, 2> slopes_;
};

}  // namespace ckptscope
