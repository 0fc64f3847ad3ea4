#include "core/embeddings/principal_axes.h"

#include <Eigen/Core>
#include <algorithm>
#include <map>

#include "core/analysis/wide_sum.h"
#include "core/base/status.h"

namespace ckptscope {
namespace {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using RowView = Eigen::Map<const Eigen::VectorXd>;

RowMatrix OrdinaryRows(std::span<const double> values, size_t dim) {
  constexpr double kOutlierFactor = 100;
  std::multimap<double, std::span<const double>> by_norm;
  for (; !values.empty(); values = values.subspan(dim)) {
    const std::span<const double> row = values.first(dim);
    const double norm = NormOf(row);
    if (std::isnan(norm) || norm == 0 || norm >= 1e60) continue;
    const auto alike = by_norm.find(norm);
    if (alike == by_norm.end() || !std::ranges::equal(alike->second, row))
      by_norm.emplace(norm, row);
  }
  if (!by_norm.empty()) {
    const double typical = std::next(by_norm.begin(), std::ssize(by_norm) * 9 / 10)->first;
    by_norm.erase(by_norm.upper_bound(kOutlierFactor * typical), by_norm.end());
  }
  RowMatrix rows(by_norm.size(), dim);
  Eigen::Index next = 0;
  for (const auto& [norm, row] : by_norm) rows.row(next++) = RowView(row.data(), std::ssize(row));
  return rows;
}

// Power iteration avoids the covariance matrix, which for wide rows is larger than the data.
absl::StatusOr<Eigen::VectorXd> FindFirstComponent(const RowMatrix& centred, const Work& work) {
  Eigen::Index longest = 0;
  centred.rowwise().squaredNorm().maxCoeff(&longest);
  // Add a ramp, so that the starting vector is not orthogonal to the component.
  Eigen::VectorXd direction = centred.row(longest).transpose().normalized() +
                              Eigen::VectorXd::LinSpaced(centred.cols(), 0.01, 0.02);
  for (int step = 0; step < 200; ++step) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const Eigen::VectorXd next = (centred.transpose() * (centred * direction)).normalized();
    const bool is_settled = (next - direction).norm() < 1e-6;
    direction = next;
    if (is_settled) break;
  }
  return direction;
}

}  // namespace

absl::StatusOr<PrincipalAxes> PrincipalAxes::Fit(std::span<const double> values, size_t dim,
                                                 const Work& work) {
  const std::vector<double> zeros(dim);
  PrincipalAxes axes{zeros, {zeros, zeros}};
  RowMatrix centred = OrdinaryRows(values, dim);
  if (centred.rows() == 0) return axes;
  const Eigen::RowVectorXd mean = centred.colwise().mean();
  axes.mean.assign(mean.begin(), mean.end());
  centred.rowwise() -= mean;
  const double total = centred.squaredNorm();
  for (size_t axis = 0; axis < 2 && centred.squaredNorm() > 1e-20 * total; ++axis) {
    CKPT_ASSIGN_OR_RETURN(const Eigen::VectorXd direction, FindFirstComponent(centred, work));
    const Eigen::VectorXd positions = centred * direction;
    centred.noalias() -= positions * direction.transpose();
    axes.directions.at(axis).assign(direction.begin(), direction.end());
    axes.variance_shares.at(axis) = positions.squaredNorm() / total;
  }
  return axes;
}

MapPoint PrincipalAxes::Project(std::span<const double> row) const {
  const auto view = [](std::span<const double> each) {
    return RowView(each.data(), std::ssize(each));
  };
  const auto along = [&](size_t axis) {
    const double place = (view(row) - view(mean)).dot(view(directions.at(axis)));
    return std::isfinite(place) ? static_cast<float>(std::clamp(place, -1e38, 1e38)) : NAN;
  };
  return {along(0), along(1)};
}

}  // namespace ckptscope
