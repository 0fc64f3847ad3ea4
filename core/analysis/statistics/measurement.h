#pragma once

#include "core/analysis/statistics/code_counter.h"
#include "core/analysis/statistics/kernels.h"
#include "core/analysis/statistics/statistics.h"

namespace ckptscope {

// What has been gathered from a run of a tensor's elements. Runs must be merged in order.
struct Gathered {
  std::vector<std::byte> elements;  // Of a tensor that is small enough to sort.
  CodeCounts codes;
  Moments moments;
  IntegerRange integers;

  void Merge(const Gathered& next);
};

// Turns the elements of one numeric tensor into its statistics, by the method that suits its size
// and dtype. The caller reads the elements, so one read can serve other purposes too.
class Measurement {
 public:
  // May read a small sample. The checkpoint must outlive the result.
  static absl::StatusOr<Measurement> Begin(const Checkpoint& checkpoint, TensorId tensor);

  // Thread-safe. What `counter` has counted must be merged into `part.codes` afterwards.
  void Add(std::span<const std::byte> elements, CodeCounter& counter, Gathered& part) const;
  // Reads the whole tensor and verifies it.
  absl::StatusOr<Gathered> Read(const Work& work) const;

  // Reads the tensor again in the rare case that the sample has made the bins too coarse.
  absl::StatusOr<Statistics> Finish(Gathered whole, const Work& work);

 private:
  enum class Method : std::uint8_t { kSort, kCountValues, kCountBins };

  Measurement(const Checkpoint& checkpoint, TensorId tensor);

  absl::StatusOr<Statistics> FromBins(Gathered& whole, const Work& work);

  const Checkpoint* checkpoint_;
  TensorId tensor_;
  DType dtype_;
  int64_t count_;
  Method method_ = Method::kSort;
  Frame frame_;
};

}  // namespace ckptscope
