#include "core/compare/alignment.h"

#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace ckptscope {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr int64_t kWidestAligned = 2048;

struct Sides {
  Matrix a;
  Matrix b;
};

Matrix MatrixOf(const Region& region, int64_t dim) {
  Matrix rows(region.count / dim, dim);
  ToDoubles(region.dtype, region.numbers, {rows.data(), static_cast<size_t>(rows.size())});
  return rows;
}

// Sets a row to zero on both sides if it is not finite on either side, so that it has no effect.
// Only directions matter here, so each side is scaled until its squares fit a double.
Sides SidesOf(const Region& a, const Region& b, int64_t dim) {
  Sides sides{MatrixOf(a, dim), MatrixOf(b, dim)};
  for (Eigen::Index row = 0; row < sides.a.rows(); ++row) {
    if (sides.a.row(row).allFinite() && sides.b.row(row).allFinite()) continue;
    sides.a.row(row).setZero();
    sides.b.row(row).setZero();
  }
  for (Matrix* side : {&sides.a, &sides.b}) {
    const double largest = side->size() > 0 ? side->cwiseAbs().maxCoeff() : 0;
    if (largest > 1e100 || (largest > 0 && largest < 1e-100)) *side /= largest;
  }
  return sides;
}

absl::StatusOr<Sides> ReadSides(const RowJoin& join, std::span<const RowPair> rows) {
  CKPT_ASSIGN_OR_RETURN(const auto regions, join.Read(Rows::Column::kValues, rows));
  return SidesOf(regions.first, regions.second, join.a().dim());
}

void Normalize(Matrix& rows) {
  for (Eigen::Index row = 0; row < rows.rows(); ++row) rows.row(row).normalize();
}

double MeanCosine(Matrix a, Matrix b) {
  Normalize(a);
  Normalize(b);
  const double directed = a.rowwise().squaredNorm().dot(b.rowwise().squaredNorm());
  return directed > 0.5 ? a.cwiseProduct(b).sum() / directed : 1;
}

std::vector<RowPair> RowsToFit(const RowJoin& join) {
  constexpr int64_t kMostValues = 2 << 20;
  constexpr int64_t kMostRows = 16'384;
  const int64_t dim = join.a().dim();
  return join.Sample(std::clamp(kMostValues / dim, 2 * dim, kMostRows));
}

// The nearest orthogonal matrix to M = BᵀA is UVᵀ, from M's singular vectors. Eigen's SVD takes
// longer to compile than the rest of this library, so V comes from MᵀM, and U from the QR
// decomposition of MV, which keeps U orthogonal also where M lacks rank.
Matrix FitRotation(const Matrix& a, const Matrix& b) {
  Matrix m = b.transpose() * a;
  if (const double largest = m.cwiseAbs().maxCoeff(); largest > 0) m /= largest;
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(Matrix(m.transpose() * m));
  const Matrix v = solver.eigenvectors().rowwise().reverse();
  const Eigen::HouseholderQR<Matrix> qr(Matrix(m * v));
  Matrix u = qr.householderQ();
  for (Eigen::Index i = 0; i < u.cols(); ++i) {
    if (qr.matrixQR()(i, i) < 0) u.col(i) *= -1;
  }
  return u * v.transpose();
}

// The nearest rows found so far, sorted by descending cosine and then by row.
class Nearest {
 public:
  explicit Nearest(int64_t count) : count_(count) {}

  void Offer(double cosine, int64_t row) {
    const std::pair entry(-cosine, row);
    if (std::ssize(best_) == count_ && entry >= best_.back()) return;
    best_.insert(std::ranges::lower_bound(best_, entry), entry);
    if (std::ssize(best_) > count_) best_.pop_back();
  }
  void Offer(const Nearest& other) {
    for (const auto& [negated, row] : other.best_) Offer(-negated, row);
  }

  int64_t size() const { return std::ssize(best_); }
  int64_t SharedWith(const Nearest& other) const {
    return std::ranges::count_if(best_, [&](const auto& entry) {
      return std::ranges::count(other.best_, entry.second, &std::pair<double, int64_t>::second) > 0;
    });
  }

 private:
  int64_t count_;
  std::vector<std::pair<double, int64_t>> best_;
};

// On both sides, a row is identified by its row number in A.
std::vector<Nearest> Search(const Matrix& queries, std::span<const RowPair> query_rows,
                            Matrix candidates, std::span<const RowPair> rows, int64_t count) {
  Normalize(candidates);
  std::vector<Nearest> nearest(query_rows.size(), Nearest(count));
  constexpr Eigen::Index kBlockRows = 256;
  Matrix cosines;
  for (Eigen::Index row = 0; row < candidates.rows(); ++row) {
    if (row % kBlockRows == 0) {
      cosines = candidates.middleRows(row, std::min(kBlockRows, candidates.rows() - row)) *
                queries.transpose();
    }
    if (candidates.row(row).isZero(0)) continue;
    for (Eigen::Index query = 0; query < cosines.cols(); ++query) {
      if (rows[row].a != query_rows[query].a)
        nearest[query].Offer(cosines(row % kBlockRows, query), rows[row].a);
    }
  }
  return nearest;
}

}  // namespace

void Alignment::Rotate(std::span<double> rows) const {
  Eigen::Map<Matrix> matrix(rows.data(), std::ssize(rows) / dim, dim);
  matrix = Matrix(matrix) * Eigen::Map<const Matrix>(rotation.data(), dim, dim);
}

absl::StatusOr<Alignment> Align(const RowJoin& join, const Work& work) {
  const int64_t dim = join.a().dim();
  if (dim > kWidestAligned)
    return absl::InvalidArgumentError(
        fmt::format("rows of more than {} values cannot be aligned", kWidestAligned));
  const std::vector<RowPair> rows = RowsToFit(join);
  CKPT_ASSIGN_OR_RETURN(const Sides sides, ReadSides(join, rows));
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  const Matrix rotation = FitRotation(sides.a, sides.b);
  return Alignment{.dim = dim,
                   .rotation = {rotation.data(), rotation.data() + rotation.size()},
                   .fitted_rows = (sides.a.rowwise().squaredNorm().array() > 0).count()};
}

absl::StatusOr<bool> LooksRotated(const RowJoin& join, const Work& work) {
  if (join.a().dim() > kWidestAligned || join.common() < 2 * join.a().dim()) return false;
  CKPT_ASSIGN_OR_RETURN(const Sides sides, ReadSides(join, RowsToFit(join)));
  const double before = MeanCosine(sides.a, sides.b);
  if (before >= 0.5) return false;
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  // A rotation can fit even noise, so measure the improvement on held-out rows.
  const auto half = [](const Matrix& rows, Eigen::Index first) -> Matrix {
    return rows(Eigen::seqN(first, rows.rows() / 2, 2), Eigen::seqN(0, rows.cols()));
  };
  const Matrix rotation = FitRotation(half(sides.a, 0), half(sides.b, 0));
  return MeanCosine(half(sides.a, 1), half(sides.b, 1) * rotation) > std::max(before, 0.0) + 0.2;
}

absl::StatusOr<NeighbourOverlap> MeasureOverlap(const RowJoin& join, int64_t most_rows,
                                                int64_t neighbours, const Work& work) {
  const std::vector<RowPair> sample = join.Sample(most_rows);
  CKPT_ASSIGN_OR_RETURN(Sides queries, ReadSides(join, sample));
  Normalize(queries.a);
  Normalize(queries.b);
  std::vector<Nearest> in_a(sample.size(), Nearest(neighbours));
  std::vector<Nearest> in_b = in_a;
  CKPT_RETURN_IF_ERROR(join.ForEachRun(
      {Rows::Column::kValues}, work, [&](const JoinedRun& run) -> absl::StatusOr<MergeStep> {
        const Sides sides = SidesOf(run.a, run.b.front(), join.a().dim());
        return [&in_a, &in_b, of_a = Search(queries.a, sample, sides.a, run.rows, neighbours),
                of_b = Search(queries.b, sample, sides.b, run.rows, neighbours)] {
          for (size_t i = 0; i < of_a.size(); ++i) {
            in_a[i].Offer(of_a[i]);
            in_b[i].Offer(of_b[i]);
          }
        };
      }));
  NeighbourOverlap overlap{.neighbours = neighbours};
  int64_t found = 0;
  int64_t shared = 0;
  for (Eigen::Index i = 0; i < std::ssize(sample); ++i) {
    if (queries.a.row(i).isZero(0) || queries.b.row(i).isZero(0)) continue;
    ++overlap.sampled_rows;
    found += in_a[i].size();
    shared += in_a[i].SharedWith(in_b[i]);
  }
  overlap.share = static_cast<double>(shared) / static_cast<double>(found);
  return overlap;
}

}  // namespace ckptscope
