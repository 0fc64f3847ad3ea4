#include "core/analysis/difference.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/id_join.h"
#include "core/analysis/scan.h"
#include "core/base/numbers.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

std::vector<double> DoublesOf(const Region& region) {
  std::vector<double> values(region.count);
  ToDoubles(region.dtype, region.numbers, values);
  return values;
}

absl::StatusOr<Difference> CompareBoxes(const TensorHandle& a, const Box& box_a,
                                        const TensorHandle& b, const Box& box_b) {
  CKPT_ASSIGN_OR_RETURN(const Region left, ReadRegion(*a.checkpoint, a.id, box_a));
  CKPT_ASSIGN_OR_RETURN(const Region right, ReadRegion(*b.checkpoint, b.id, box_b));
  Difference difference{.is_identical = left.dtype == right.dtype &&
                                        left.numbers == right.numbers &&
                                        std::ranges::equal(left.strings, right.strings, {},
                                                           &StringValue::head, &StringValue::head)};
  if (IsNumeric(left.dtype) && IsNumeric(right.dtype))
    difference.Add(DoublesOf(left), DoublesOf(right));
  return difference;
}

// Equal bits vouch for each other, but unequal ones may be damage.
absl::Status VerifyIfDifferent(const Difference& difference, const TensorHandle& a,
                               const TensorHandle& b, const Work& work) {
  if (difference.is_identical) return absl::OkStatus();
  CKPT_RETURN_IF_ERROR(VerifyTensor(*a.checkpoint, a.id, {work.stop}));
  return VerifyTensor(*b.checkpoint, b.id, {work.stop});
}

}  // namespace

void Difference::Add(std::span<const double> a, std::span<const double> b) {
  for (size_t i = 0; i < a.size(); ++i) {
    if (!std::isfinite(a[i]) || !std::isfinite(b[i])) {
      if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]))) ++non_finite_changes;
      continue;
    }
    const double change = b[i] - a[i];
    max_abs = std::max(max_abs, std::abs(change));
    squares_of_a += a[i] * a[i];
    squares_of_change += change * change;
  }
}

void Difference::Add(const Difference& other) {
  is_identical = is_identical && other.is_identical;
  non_finite_changes += other.non_finite_changes;
  max_abs = std::max(max_abs, other.max_abs);
  squares_of_a += other.squares_of_a;
  squares_of_change += other.squares_of_change;
}

double Difference::RelativeL2() const {
  return squares_of_change == 0 ? 0 : std::sqrt(squares_of_change / squares_of_a);
}

absl::StatusOr<Difference> CompareTensors(const TensorHandle& a, const TensorHandle& b,
                                          const Work& work) {
  CKPT_RETURN_IF_ERROR(a.info().problem);
  CKPT_RETURN_IF_ERROR(b.info().problem);
  const Shape& shape = a.info().shape;
  const int64_t count = ElementCount(shape);
  const int64_t batch = IsNumeric(a.info().dtype) ? 16 << 10 : 1 << 10;
  Difference whole;
  const auto compare = [&](size_t number) -> absl::StatusOr<MergeStep> {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const int64_t first = static_cast<int64_t>(number) * batch;
    const Extent run{first, std::min(batch, count - first)};
    Difference part;
    for (const Box& box : BoxesOfRun(shape, run)) {
      CKPT_ASSIGN_OR_RETURN(const Difference of_box, CompareBoxes(a, box, b, box));
      part.Add(of_box);
    }
    work.Advance(run.length * WidthOf(a.info().dtype));
    return [&whole, part] { whole.Add(part); };
  };
  CKPT_RETURN_IF_ERROR(ParallelReduce(CeilDivide(count, batch), compare));
  CKPT_RETURN_IF_ERROR(VerifyIfDifferent(whole, a, b, work));
  return whole;
}

absl::StatusOr<TableDifference> CompareTables(const Rows& a, const Rows& b, const Work& work) {
  const TensorHandle values_a{a.columns(), a.TensorOf(Rows::Column::kValues).value()};
  const TensorHandle values_b{b.columns(), b.TensorOf(Rows::Column::kValues).value()};
  TableDifference result;
  absl::Status failure;
  const auto compare = [&](int64_t row_a, int64_t row_b) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    CKPT_ASSIGN_OR_RETURN(const Difference row,
                          CompareBoxes(values_a, RowsBox(values_a.info().shape, {row_a, 1}),
                                       values_b, RowsBox(values_b.info().shape, {row_b, 1})));
    result.of_common.Add(row);
    work.Advance(a.dim() * WidthOf(values_a.info().dtype));
    return absl::OkStatus();
  };
  CKPT_RETURN_IF_ERROR(JoinIds(a, &b, {work.stop}, [&](auto in_a, auto in_b) {
    if (in_a.empty() || in_b.empty()) {
      ++(in_a.empty() ? result.only_b : result.only_a);
    } else if (failure.ok()) {
      ++result.common;
      failure = compare(in_a.back(), in_b.back());
    }
  }));
  CKPT_RETURN_IF_ERROR(failure);
  CKPT_RETURN_IF_ERROR(VerifyIfDifferent(result.of_common, values_a, values_b, work));
  return result;
}

}  // namespace ckptscope
