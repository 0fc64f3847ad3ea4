#include "core/analysis/plots/spectrum.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include <fmt/format.h>

#include "core/analysis/matrix.h"
#include "core/analysis/statistics/statistics.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/tensor/elements.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

using Eigen::MatrixXd;

// A tensor as a tall matrix A, transposed if need be, which is read a block of rows at a time.
class TallMatrix {
 public:
  // Every value is divided by `unit`, so that squares neither overflow nor vanish.
  TallMatrix(const TensorHandle& tensor, bool has_units_first, double unit)
      : tensor_(tensor), unit_(unit) {
    const Shape& shape = tensor.info().shape;
    const auto* split = has_units_first ? std::next(shape.begin()) : std::prev(shape.end());
    long_axes_.assign(shape.begin(), split);
    short_axes_.assign(split, shape.end());
    is_transposed_ = ElementCount(long_axes_) < ElementCount(short_axes_);
    if (is_transposed_) std::swap(long_axes_, short_axes_);
  }

  int64_t rows() const { return ElementCount(long_axes_); }
  int64_t columns() const { return ElementCount(short_axes_); }

  // Returns AᵀA·x, or AᵀA if `x` is null.
  absl::StatusOr<MatrixXd> GramTimes(const MatrixXd* x, const Work& work) const {
    constexpr int64_t kBlockValues = 1 << 20;
    const auto blocks =
        Division::OfSize({0, rows()}, std::max<int64_t>(1, kBlockValues / columns()));
    MatrixXd sum = MatrixXd::Zero(columns(), x != nullptr ? x->cols() : columns());
    CKPT_RETURN_IF_ERROR(
        ParallelReduce(blocks.count(), [&](size_t number) -> absl::StatusOr<MergeStep> {
          CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
          const Extent part = blocks.Part(static_cast<int64_t>(number));
          CKPT_ASSIGN_OR_RETURN(const MatrixXd block, ReadTransposed(part));
          const MatrixXd right =
              x != nullptr ? MatrixXd(block.transpose() * *x) : MatrixXd(block.transpose());
          work.Advance(part.length);
          return [&sum, product = MatrixXd(block * right)] { sum += product; };
        }));
    return sum;
  }

 private:
  // Each row of A becomes a column.
  absl::StatusOr<MatrixXd> ReadTransposed(Extent part) const {
    MatrixXd block(columns(), part.length);
    int64_t done = 0;
    std::vector<double> values;
    for (Box& box : BoxesOfRun(long_axes_, part)) {
      const int64_t count = ElementCount(box);
      const Box across = WholeBox(short_axes_);
      box.insert(is_transposed_ ? box.begin() : box.end(), across.begin(), across.end());
      CKPT_ASSIGN_OR_RETURN(const Region region, ReadRegion(*tensor_.checkpoint, tensor_.id, box));
      values.resize(region.count);
      ToDoubles(region.dtype, region.numbers, values);
      if (is_transposed_) {
        block.middleCols(done, count) = MatrixXd::Map(values.data(), count, columns()).transpose();
      } else {
        block.middleCols(done, count) = MatrixXd::Map(values.data(), columns(), count);
      }
      done += count;
    }
    block *= 1 / unit_;
    return block;
  }

  const TensorHandle& tensor_;
  double unit_;
  Shape long_axes_;
  Shape short_axes_;
  bool is_transposed_ = false;
};

constexpr int64_t kMostExact = 1024;
constexpr int64_t kEstimated = 64;
constexpr int64_t kKrylovPasses = 9;

// Projects AᵀA on a block Krylov space. Its eigenvalues approach the largest of AᵀA from below.
absl::StatusOr<MatrixXd> ProjectedGram(const TallMatrix& matrix, const Work& work) {
  const int64_t size = matrix.columns();
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same result in every run.
  std::mt19937_64 random(1);
  const auto noise = [&](double scale) {
    MatrixXd values(size, kEstimated);
    for (double& value : values.reshaped())
      value = scale * (std::generate_canonical<double, 53>(random) - 0.5);
    return values;
  };
  MatrixXd basis(size, kKrylovPasses * kEstimated);
  MatrixXd projected = MatrixXd::Zero(basis.cols(), basis.cols());
  MatrixXd next = noise(1);
  for (int64_t used = 0; used < basis.cols(); used += kEstimated) {
    // Twice, since one round loses orthogonality once the space holds all of a low-rank matrix.
    for (int round = 0; round < 2; ++round) {
      next -= basis.leftCols(used) * (basis.leftCols(used).transpose() * next);
      next = Eigen::HouseholderQR<MatrixXd>(next).householderQ() *
             MatrixXd::Identity(size, kEstimated);
    }
    basis.middleCols(used, kEstimated) = next;
    CKPT_ASSIGN_OR_RETURN(next, matrix.GramTimes(&next, work));
    // The solver reads only the lower triangle.
    projected.block(used, 0, kEstimated, used + kEstimated) =
        next.transpose() * basis.leftCols(used + kEstimated);
    next += noise(1e-12 * next.cwiseAbs().maxCoeff());
  }
  return projected;
}

}  // namespace

std::string Spectrum::Describe() const {
  const std::string rank =
      fmt::format("The stable rank is {:.4g}, of at most {}.", stable_rank, FormatCount(count));
  return std::ssize(values) == count
             ? rank
             : fmt::format("{} These are estimates of the largest {} values.", rank, values.size());
}

bool HasSpectrum(const TensorInfo& info, bool has_units_first) {
  if (!IsNumeric(info.dtype) || KindOf(info.dtype) == DTypeKind::kComplex || info.shape.size() < 2)
    return false;
  const int64_t units = has_units_first ? info.shape.front() : info.shape.back();
  return units > 1 && ElementCount(info.shape) / units > 1;
}

absl::StatusOr<Spectrum> ComputeSpectrum(const TensorHandle& tensor, bool has_units_first,
                                         const Work& work) {
  constexpr int64_t kWidest = 32'768;
  const TensorInfo& info = tensor.info();
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(fmt::format("{} {}", Quoted(info.key), why));
  };
  CKPT_RETURN_IF_ERROR(info.problem);
  if (!HasSpectrum(info, has_units_first))
    return refuse(fmt::format("is {} {}, which is not a matrix of real numbers",
                              DTypeName(info.dtype), FormatShape(info.shape)));
  CKPT_ASSIGN_OR_RETURN(const Statistics statistics,
                        ComputeStatistics(*tensor.checkpoint, tensor.id, {work.stop}));
  if (statistics.non_finite() > 0)
    return refuse("holds NaN or infinity, so it has no singular values");
  const Figures figures = statistics.figures.value_or(Figures());
  const double unit = std::max({-figures.min, figures.max, std::numeric_limits<double>::min()});
  const TallMatrix matrix(tensor, has_units_first, unit);
  if (matrix.columns() > kWidest)
    return refuse(
        fmt::format("has more than {} rows and columns, which is the limit", FormatCount(kWidest)));

  const bool is_exact = matrix.columns() <= kMostExact;
  work.Expect(matrix.rows() * (is_exact ? 1 : kKrylovPasses));
  CKPT_ASSIGN_OR_RETURN(const MatrixXd gram,
                        is_exact ? matrix.GramTimes(nullptr, work) : ProjectedGram(matrix, work));
  const Eigen::VectorXd rising =
      Eigen::SelfAdjointEigenSolver<MatrixXd>(gram, Eigen::EigenvaluesOnly).eigenvalues();
  Spectrum spectrum{.count = matrix.columns()};
  // Smaller squares are only the rounding error of the largest.
  const double noise = 1e-14 * rising[rising.size() - 1];
  for (int64_t i = 1; i <= (is_exact ? matrix.columns() : kEstimated); ++i) {
    const double square = rising[rising.size() - i];
    spectrum.values.push_back(square > noise ? unit * std::sqrt(square) : 0);
  }
  const double squares = static_cast<double>(statistics.count) *
                         std::pow(std::hypot(figures.mean / unit, figures.std / unit), 2);
  if (noise > 0) spectrum.stable_rank = squares / rising[rising.size() - 1];
  return spectrum;
}

}  // namespace ckptscope
