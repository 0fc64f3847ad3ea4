#include "core/analysis/statistics/statistics.h"

#include <algorithm>
#include <vector>

#include "core/analysis/reading_plan.h"
#include "core/analysis/scan.h"
#include "core/analysis/statistics/measurement.h"
#include "core/base/numbers.h"
#include "core/storage/local.h"

namespace ckptscope {
namespace {

// Returns the index at which each batch starts, followed by the number of tensors.
std::vector<size_t> BatchStarts(const Checkpoint& checkpoint, std::span<const TensorId> tensors) {
  constexpr int64_t kBatchCost = 2 << 20;
  constexpr int64_t kCostOfAnyTensor = 8 << 10;
  std::vector<size_t> starts;
  int64_t cost = kBatchCost;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const int64_t added =
        std::min(checkpoint.tensor(tensors[i]).bytes, kBatchCost) + kCostOfAnyTensor;
    if (cost + added > kBatchCost) {
      starts.push_back(i);
      cost = 0;
    }
    cost += added;
  }
  starts.push_back(tensors.size());
  return starts;
}

std::string FormatBound(DType dtype, double value, Precision precision) {
  return precision == Precision::kExact ? FormatExactAs(dtype, value) : FormatRounded(value);
}

}  // namespace

std::string Statistics::FormatMin(DType dtype, Precision precision) const {
  if (integers) return FormatInteger(integers->min);
  return figures ? FormatBound(dtype, figures->min, precision) : "";
}

std::string Statistics::FormatMax(DType dtype, Precision precision) const {
  if (integers) return FormatInteger(integers->max);
  return figures ? FormatBound(dtype, figures->max, precision) : "";
}

absl::StatusOr<Statistics> ComputeStatistics(const Checkpoint& checkpoint, TensorId tensor,
                                             const Work& work) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  if (info.slices.empty()) {
    for (const auto& [home, id] : checkpoint.OriginsOf(tensor)) {
      if (const auto* known = dynamic_cast<const KnownStatistics*>(home->FormatDataOf(id)))
        return known->result;
    }
  }
  CKPT_RETURN_IF_ERROR(info.problem);
  if (!IsNumeric(info.dtype)) {
    CKPT_RETURN_IF_ERROR(VerifyTensor(checkpoint, tensor, work));
    return Statistics{.count = info.StoredElementCount()};
  }
  CKPT_ASSIGN_OR_RETURN(Measurement measurement, Measurement::Begin(checkpoint, tensor));
  CKPT_ASSIGN_OR_RETURN(Gathered whole, measurement.Read(work));
  return measurement.Finish(std::move(whole), work);
}

absl::Status ComputeStatistics(
    const Checkpoint& checkpoint, std::span<const TensorId> tensors, const Work& work,
    absl::FunctionRef<void(TensorId, const absl::StatusOr<Statistics>&)> report) {
  int64_t bytes = 0;
  for (const TensorId tensor : tensors) {
    const TensorInfo& info = checkpoint.tensor(tensor);
    if (info.problem.ok()) bytes = SaturatingAdd(bytes, info.bytes);
  }
  work.Expect(bytes);
  const auto plan = PlanReading(&checkpoint, tensors);

  const std::vector<size_t> starts = BatchStarts(checkpoint, tensors);
  return ParallelReduce(starts.size() - 1, [&](size_t number) -> absl::StatusOr<MergeStep> {
    const auto batch = tensors.subspan(starts[number], starts[number + 1] - starts[number]);
    std::vector<absl::StatusOr<Statistics>> results;
    results.reserve(batch.size());
    const JoinedSmallReads joined;
    for (const TensorId tensor : batch)
      results.push_back(ComputeStatistics(checkpoint, tensor, work));
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    return [&report, batch, results = std::move(results)] {
      for (size_t i = 0; i < batch.size(); ++i) report(batch[i], results[i]);
    };
  });
}

}  // namespace ckptscope
