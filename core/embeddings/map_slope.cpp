#include "core/embeddings/map_slope.h"

#include <Eigen/Core>
#include <Eigen/IterativeLinearSolvers>

namespace ckptscope {

MapSlope::MapSlope(const Points& points, std::span<const MapPoint> places) {
  constexpr size_t kMostValues = 4 << 20;
  // Stopping early leaves out the directions in which the points hardly vary.
  constexpr int kIterations = 8;
  if (places.empty()) return;
  const size_t step = 1 + (points.values.size() / kMostValues);
  const auto dim = static_cast<Eigen::Index>(points.dim);
  Eigen::MatrixXf inputs(1 + ((places.size() - 1) / step), dim);
  Eigen::MatrixXf outputs(inputs.rows(), 2);
  for (Eigen::Index i = 0; i < inputs.rows(); ++i) {
    inputs.row(i) = Eigen::Map<const Eigen::RowVectorXf>(points[i * step].data(), dim);
    outputs.row(i) << places[i * step].x, places[i * step].y;
  }
  inputs.rowwise() -= inputs.colwise().mean().eval();
  Eigen::LeastSquaresConjugateGradient<Eigen::MatrixXf, Eigen::IdentityPreconditioner> solver(
      inputs);
  solver.setMaxIterations(kIterations);
  solver.setTolerance(0.01F);
  for (Eigen::Index axis = 0; axis < 2; ++axis) {
    const Eigen::VectorXf slope = solver.solve(outputs.col(axis));
    if (slope.allFinite()) slopes_.at(axis).assign(slope.begin(), slope.end());
  }
}

MapPoint MapSlope::Shift(MapPoint place, std::span<const float> before,
                         std::span<const float> after) const {
  for (size_t i = 0; i < slopes_[0].size(); ++i) place.x += slopes_[0][i] * (after[i] - before[i]);
  for (size_t i = 0; i < slopes_[1].size(); ++i) place.y += slopes_[1][i] * (after[i] - before[i]);
  return place;
}

}  // namespace ckptscope
