#pragma once

#include <Eigen/Core>

#include "core/embeddings/umap_layout.h"

namespace ckptscope {

// The mean point and the mean place of each region of a map. UMAP would leave a row that moved part
// of the way to another cluster in its old one; these show such a move in proportion.
class MapLandmarks {
 public:
  MapLandmarks() = default;
  MapLandmarks(const Points& points, std::span<const MapPoint> places);

  // Where a point at `place` goes when it changes from `before` to `after`: as far towards the
  // landmarks that lie in its direction as it came towards them.
  MapPoint Shift(MapPoint place, std::span<const float> before, std::span<const float> after) const;

 private:
  Eigen::MatrixXf points_;  // A row for each landmark.
  Eigen::ArrayXf squared_norms_;
  Eigen::ArrayX2f places_;
};

}  // namespace ckptscope
