#include "core/embeddings/map_landmarks.h"

namespace ckptscope {

MapLandmarks::MapLandmarks(const Points& points, std::span<const MapPoint> places) {
  constexpr Eigen::Index kMost = 48;
  constexpr int kRounds = 6;
  const auto dim = static_cast<Eigen::Index>(points.dim);
  const size_t step = 1 + (places.size() / 20'000);
  const Eigen::Index count = std::min(kMost, std::ssize(places));
  // The regions come from k-means on the places.
  places_.resize(count, 2);
  for (Eigen::Index i = 0; i < count; ++i) {
    const MapPoint start = places[i * places.size() / count];
    places_.row(i) << start.x, start.y;
  }
  for (int round = 0; round < kRounds && count > 0; ++round) {
    Eigen::ArrayX2f sums = Eigen::ArrayX2f::Zero(count, 2);
    Eigen::ArrayXf sizes = Eigen::ArrayXf::Zero(count);
    points_.setZero(count, dim);
    for (size_t point = 0; point < places.size(); point += step) {
      const Eigen::Array<float, 1, 2> place(places[point].x, places[point].y);
      Eigen::Index nearest = 0;
      (places_.rowwise() - place).square().rowwise().sum().minCoeff(&nearest);
      sums.row(nearest) += place;
      ++sizes[nearest];
      points_.row(nearest) += Eigen::Map<const Eigen::RowVectorXf>(points[point].data(), dim);
    }
    places_ = sums.colwise() / sizes.max(1);
    points_.array().colwise() /= sizes.max(1);
  }
  squared_norms_ = points_.rowwise().squaredNorm();
}

MapPoint MapLandmarks::Shift(MapPoint place, std::span<const float> before,
                             std::span<const float> after) const {
  const Eigen::Map<const Eigen::VectorXf> start(before.data(), std::ssize(before));
  const Eigen::VectorXf move =
      Eigen::Map<const Eigen::VectorXf>(after.data(), std::ssize(after)) - start;
  if (places_.rows() == 0 || move.squaredNorm() < 1e-12F) return place;
  const Eigen::ArrayXf squared_distances =
      (squared_norms_ - (2 * (points_ * start).array()) + start.squaredNorm()).max(1e-6F);
  const Eigen::ArrayXf along = ((points_ * move).array() - move.dot(start)).max(0);
  // The sixteenth power of the cosine lets the best directions decide. An empty region has no say.
  const Eigen::ArrayXf weights =
      (along.square() / (squared_distances * move.squaredNorm())).square().square().square() *
      (squared_norms_ > 0).cast<float>();
  const Eigen::ArrayXf shares =
      weights * (along / squared_distances).min(1) / std::max(weights.sum(), 1e-20F);
  return {place.x + (shares * (places_.col(0) - place.x)).sum(),
          place.y + (shares * (places_.col(1) - place.y)).sum()};
}

}  // namespace ckptscope
