#include "core/edit/computed/low_rank.h"

#include <Eigen/Core>
#include <array>

#include <fmt/format.h>

#include "core/base/scratch_bytes.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/edit/computed/product_kernel.h"
#include "core/tensor/computation.h"
#include "core/tensor/float_cast.h"
#include "core/tensor/layout.h"

namespace ckptscope {
namespace {

template <typename Number>
class UpdatedMatrix {
 public:
  using Matrix = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  UpdatedMatrix(TensorHandle weight, LowRankUpdate update)
      : weight_(std::move(weight)), update_(std::move(update)) {}

  absl::Status MeasureUnits(const Work& work) {
    constexpr int64_t kElementsAtOnce = 256 << 10;
    const Shape& shape = weight_.info().shape;
    Eigen::VectorXd squares = Eigen::VectorXd::Zero(shape[update_.has_units_first ? 0 : 1]);
    const int64_t rows = std::max<int64_t>(1, kElementsAtOnce / std::max<int64_t>(1, shape[1]));
    for (int64_t row = 0; row < shape[0]; row += rows) {
      CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
      CKPT_ASSIGN_OR_RETURN(const Matrix sum,
                            Sum(RowsBox(shape, {row, std::min(rows, shape[0] - row)})));
      if (update_.has_units_first) {
        squares.segment(row, sum.rows()) = sum.template cast<double>().rowwise().squaredNorm();
      } else {
        squares += sum.template cast<double>().colwise().squaredNorm().transpose();
      }
    }
    CKPT_ASSIGN_OR_RETURN(factors_,
                          ReadDoubles(update_.lengths, WholeBox(update_.lengths.info().shape)));
    for (int64_t unit = 0; unit < squares.size(); ++unit)
      factors_[unit] /= std::sqrt(squares[unit]);
    return absl::OkStatus();
  }

  absl::Status operator()(const Box& box, std::span<std::byte> out) const {
    CKPT_ASSIGN_OR_RETURN(Matrix sum, Sum(box));
    for (int64_t row = 0; !factors_.empty() && row < sum.rows(); ++row) {
      for (int64_t column = 0; column < sum.cols(); ++column)
        sum(row, column) *= static_cast<Number>(
            factors_[update_.has_units_first ? box[0].start + row : box[1].start + column]);
    }
    if (!CastToFloats(kDType, std::as_bytes(std::span(sum.data(), sum.size())),
                      weight_.info().dtype, out))
      return absl::OkStatus();
    return absl::OutOfRangeError(fmt::format("a merged value of {} does not fit {}",
                                             Quoted(weight_.info().key),
                                             DTypeName(weight_.info().dtype)));
  }

 private:
  static constexpr DType kDType = sizeof(Number) == 4 ? DType::kFloat32 : DType::kFloat64;

  static absl::StatusOr<Matrix> Read(const TensorHandle& values, const Box& box) {
    ScratchBytes stored(ElementCount(box) * WidthOf(values.info().dtype));
    CKPT_RETURN_IF_ERROR(ReadInto(values, box, stored.bytes()));
    Matrix matrix(box[0].length, box[1].length);
    CastToFloats(values.info().dtype, stored.bytes(), kDType,
                 std::as_writable_bytes(std::span(matrix.data(), matrix.size())),
                 Overflow::kClamps);
    return matrix;
  }

  absl::StatusOr<Matrix> Sum(const Box& box) const {
    const Extent rank{0, update_.right.info().shape[0]};
    CKPT_ASSIGN_OR_RETURN(Matrix sum, Read(weight_, box));
    CKPT_ASSIGN_OR_RETURN(const Matrix left, Read(update_.left, {box[0], rank}));
    CKPT_ASSIGN_OR_RETURN(const Matrix right, Read(update_.right, {rank, box[1]}));
    if constexpr (kDType == DType::kFloat32) {
      AddProduct({left.data(), right.data(), sum.rows(), rank.length, sum.cols(),
                  static_cast<float>(update_.scale)},
                 sum.data());
    } else {
      sum.noalias() += update_.scale * left * right;
    }
    return sum;
  }

  TensorHandle weight_;
  LowRankUpdate update_;
  std::vector<double> factors_;  // For each unit, if the update has lengths.
};

template <typename Number>
absl::StatusOr<Compute> ComputeOfUpdate(const TensorHandle& matrix, const LowRankUpdate& update,
                                        const Work& work) {
  UpdatedMatrix<Number> updated(matrix, update);
  if (update.lengths) CKPT_RETURN_IF_ERROR(updated.MeasureUnits(work));
  return Compute(std::move(updated));
}

}  // namespace

absl::StatusOr<TensorHandle> WithLowRankUpdate(const TensorHandle& weight,
                                               const LowRankUpdate& update, const Work& work) {
  const TensorHandle matrix =
      Reshaped(weight, {update.left.info().shape[0], update.right.info().shape[1]});
  const DType dtype = weight.info().dtype;
  CKPT_ASSIGN_OR_RETURN(Compute compute,
                        (dtype == DType::kFloat64 ? ComputeOfUpdate<double>
                                                  : ComputeOfUpdate<float>)(matrix, update, work));
  const std::array inputs = {matrix, update.left, update.right, update.lengths};
  return Reshaped(Computed(LayoutOf(dtype, matrix.info().shape),
                           std::span(inputs).first(update.lengths ? 4 : 3), std::move(compute)),
                  weight.info().shape);
}

}  // namespace ckptscope
