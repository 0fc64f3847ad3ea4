#include "core/analysis/plots/projection.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "core/analysis/matrix.h"

namespace ckptscope {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Projects the rows on their first principal component, and subtracts that component from
// `centred`. Power iteration avoids the covariance matrix, which for wide rows is larger than the
// data.
absl::StatusOr<Eigen::VectorXd> TakeComponent(Matrix& centred, const Work& work) {
  Eigen::Index longest = 0;
  centred.rowwise().squaredNorm().maxCoeff(&longest);
  // Add a ramp, so that the starting vector is not orthogonal to the component.
  Eigen::VectorXd direction = centred.row(longest).transpose().normalized() +
                              Eigen::VectorXd::LinSpaced(centred.cols(), 0.01, 0.02);
  for (int step = 0; step < 300; ++step) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const Eigen::VectorXd next = (centred.transpose() * (centred * direction)).normalized();
    const bool is_settled = (next - direction).norm() < 1e-7;
    direction = next;
    if (is_settled) break;
  }
  Eigen::VectorXd positions = centred * direction;
  centred.noalias() -= positions * direction.transpose();
  return positions;
}

}  // namespace

absl::StatusOr<Projection> ProjectRows(const Rows& rows, const Work& work) {
  constexpr int64_t kMostPoints = 10'000;
  constexpr int64_t kMostValues = 2 << 20;
  const auto steps = Division::IntoAtMost(
      {0, rows.count()}, std::clamp<int64_t>(kMostValues / rows.dim(), 3, kMostPoints));
  Projection projection{.is_sample = steps.part_size() > 1};
  std::vector<double> values;
  work.Expect(steps.count());
  for (int64_t step = 0; step < steps.count(); ++step) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    work.Advance(1);
    const int64_t row = steps.Part(step).start;
    CKPT_ASSIGN_OR_RETURN(const RowBlock block, rows.Read({row, 1}));
    if (!std::ranges::all_of(block.values, [](double value) { return std::abs(value) < 1e60; }))
      continue;
    CKPT_ASSIGN_OR_RETURN(std::string id, rows.IdOf(row));
    projection.points.push_back({.row = row, .id = std::move(id)});
    values.insert(values.end(), block.values.begin(), block.values.end());
  }
  CKPT_RETURN_IF_ERROR(PlacePoints(values, work, projection));
  return projection;
}

absl::Status PlacePoints(std::span<const double> values, const Work& work, Projection& projection) {
  const int64_t count = std::ssize(projection.points);
  if (count == 0) return absl::OkStatus();
  Matrix centred = Eigen::Map<const Matrix>(values.data(), count, std::ssize(values) / count);
  centred.rowwise() -= centred.colwise().mean().eval();
  const double total = centred.squaredNorm();
  for (size_t axis = 0; axis < 2 && centred.squaredNorm() > 1e-20 * total; ++axis) {
    CKPT_ASSIGN_OR_RETURN(const Eigen::VectorXd positions, TakeComponent(centred, work));
    projection.variance_shares.at(axis) = positions.squaredNorm() / total;
    for (Eigen::Index i = 0; i < positions.size(); ++i)
      (axis == 0 ? projection.points[i].x : projection.points[i].y) = positions[i];
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
