#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <absl/functional/function_ref.h>
#include <absl/numeric/int128.h>

#include "core/analysis/statistics/distribution.h"
#include "core/base/work.h"
#include "core/tensor/checkpoint.h"
#include "core/tensor/elements.h"

namespace ckptscope {

// Statistics of the finite values, summed in double.
struct Figures {
  double min = 0;
  double max = 0;
  double mean = 0;
  double std = 0;  // The population standard deviation.
  double l2 = 0;
  double p1 = 0;
  double p25 = 0;
  double p50 = 0;
  double p75 = 0;
  double p99 = 0;
  // If false, each quantile is within 1% of p99 - p1 of the true quantile.
  bool has_exact_quantiles = true;
  Sketch sketch;
};

struct IntegerRange {
  absl::int128 min = absl::Int128Max();
  absl::int128 max = absl::Int128Min();
};

// Statistics of the stored elements. Bool counts as 0 and 1, and a complex number as its magnitude.
// Strings and opaque values have only a count.
struct Statistics {
  int64_t count = 0;
  int64_t nan = 0;
  int64_t inf = 0;
  int64_t zeros = 0;
  std::optional<Figures> figures;        // None without finite values.
  std::optional<IntegerRange> integers;  // The exact range, since a double would round it.

  int64_t non_finite() const { return nan + inf; }
  // These return "" if there are no finite values. Integers are always exact.
  std::string FormatMin(DType dtype, Precision precision) const;
  std::string FormatMax(DType dtype, Precision precision) const;
};

// The FormatData of a tensor of which only the statistics are kept.
struct KnownStatistics : FormatData {
  absl::StatusOr<Statistics> result;
};

// Reads the tensor in parallel and verifies its checksums. The result does not depend on the number
// of threads. Progress advances by bytes; the caller must call Work::Expect.
absl::StatusOr<Statistics> ComputeStatistics(const Checkpoint& checkpoint, TensorId tensor,
                                             const Work& work = {});

// Computes statistics for many tensors, batching the small tensors. `report` is called in the order
// of `tensors`, by one thread at a time. Fails only when cancelled.
absl::Status ComputeStatistics(
    const Checkpoint& checkpoint, std::span<const TensorId> tensors, const Work& work,
    absl::FunctionRef<void(TensorId, const absl::StatusOr<Statistics>&)> report);

}  // namespace ckptscope
