#pragma once

#include "core/storage/remote/download_plan.h"
#include "core/tensor/assembled.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// These download remote tensors ahead of a loop that reads them whole, in the given order. Keep the
// result until the loop ends.

// Collects the tensors, and the stored inputs of those that are computed.
class ReadingOrder {
 public:
  void Add(const Checkpoint& checkpoint, TensorId tensor);
  // For tensors that are read in step.
  void AddPair(const Checkpoint& a, TensorId of_a, const Checkpoint& b, TensorId of_b);
  void AddInStep(std::span<const TensorHandle> tensors);
  DownloadPlan Plan() const { return DownloadPlan(ranges_); }

 private:
  void AddInTurn(std::span<const std::vector<FileRange>> lists);

  std::vector<FileRange> ranges_;
};

// `checkpoint` may be null if there are no tensors.
DownloadPlan PlanReading(const Checkpoint* checkpoint, std::span<const TensorId> tensors);

}  // namespace ckptscope
