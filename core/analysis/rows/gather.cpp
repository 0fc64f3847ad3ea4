#include "core/analysis/rows/gather.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include <hwy/contrib/sort/vqsort.h>

#include "core/base/large_arrays.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/status.h"

namespace ckptscope {
namespace {

// Reading through a gap of this size costs about as much as another read.
constexpr int64_t kWidestGapBytes = 4096;

// Assumes 64 bytes per string.
int64_t BytesInRow(const TensorInfo& tensor) {
  const int64_t width = IsNumeric(tensor.dtype) ? WidthOf(tensor.dtype) : 64;
  return std::max<int64_t>(1, ElementCount(RowsBox(tensor.shape, {0, 1})) * width);
}

// Returns the indices that sort `numbers` in ascending order. No number may be negative.
std::vector<size_t> SortedIndices(std::span<const int64_t> numbers) {
  auto order = LargeVector<size_t>(numbers.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::is_sorted(numbers)) return order;
  const auto position_bits = std::bit_width(numbers.size());
  if (std::ranges::max(numbers) >> (64 - position_bits) != 0) {
    std::ranges::sort(order, {}, [&](size_t i) { return numbers[i]; });
    return order;
  }
  // Pack each number and its index into one integer, which sorts many times faster.
  for (size_t& each : order) each |= static_cast<size_t>(numbers[each]) << position_bits;
  thread_local const hwy::Sorter kSorter;
  kSorter(order.data(), order.size(), hwy::SortAscending());
  for (size_t& each : order) each &= (size_t{1} << position_bits) - 1;
  return order;
}

// `order` holds the indices that sort `rows`. Rows that are close together share a read.
absl::Status GatherInOrder(const TensorHandle& tensor, std::span<const int64_t> rows,
                           std::span<const size_t> order, Region& gathered) {
  const TensorInfo& info = tensor.info();
  const int64_t size = ElementCount(RowsBox(info.shape, {0, 1}));
  const int64_t bytes = size * WidthOf(info.dtype);
  const int64_t widest_gap = 1 + (kWidestGapBytes / BytesInRow(info));
  const int64_t longest_read = 1 + ((256 << 10) / BytesInRow(info));
  // Look up all rows in one loop, so that the cache misses overlap.
  std::vector<int64_t> sorted(order.size());
  std::ranges::transform(order, sorted.begin(), [&](size_t i) { return rows[i]; });
  for (size_t next = 0; next < sorted.size();) {
    const int64_t first = sorted[next];
    size_t end = next + 1;
    while (end < sorted.size() && sorted[end] - sorted[end - 1] <= widest_gap &&
           sorted[end] - first < longest_read)
      ++end;
    CKPT_ASSIGN_OR_RETURN(const Region read,
                          ReadRegion(*tensor.checkpoint, tensor.id,
                                     RowsBox(info.shape, {first, sorted[end - 1] - first + 1})));
    for (; next < end; ++next) {
      const auto to = static_cast<int64_t>(order[next]);
      if (constexpr size_t kAhead = 16; bytes > 0 && next + kAhead < order.size())
        __builtin_prefetch(&gathered.numbers[order[next + kAhead] * bytes], /*for_writing=*/1);
      const int64_t from = sorted[next] - first;
      if (bytes > 0) {
        std::memcpy(&gathered.numbers[to * bytes], &read.numbers[from * bytes], bytes);
      } else {
        std::copy_n(read.strings.begin() + (from * size), size,
                    gathered.strings.begin() + (to * size));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Region> GatherRows(const TensorHandle& tensor, std::span<const int64_t> rows) {
  const TensorInfo& info = tensor.info();
  Region gathered{.dtype = info.dtype,
                  .count = std::ssize(rows) * ElementCount(RowsBox(info.shape, {0, 1}))};
  gathered.numbers = LargeVector<std::byte>(gathered.count * WidthOf(info.dtype));
  if (!IsNumeric(info.dtype)) gathered.strings.resize(gathered.count);

  constexpr int64_t kRowsInTask = 32 << 10;
  const std::vector<size_t> order = SortedIndices(rows);
  CKPT_RETURN_IF_ERROR(ParallelReduce(
      CeilDivide(std::ssize(order), kRowsInTask), [&](size_t task) -> absl::StatusOr<MergeStep> {
        const auto rest = std::span(order).subspan(task * kRowsInTask);
        CKPT_RETURN_IF_ERROR(GatherInOrder(
            tensor, rows, rest.first(std::min<size_t>(kRowsInTask, rest.size())), gathered));
        return [] {};
      }));
  return gathered;
}

bool AreScattered(const TensorInfo& tensor, std::span<const int64_t> rows) {
  const int64_t row_bytes = BytesInRow(tensor);
  const std::vector<size_t> order = SortedIndices(rows);
  int64_t wasted = 0;
  for (size_t i = 1; i < order.size(); ++i)
    wasted += std::min((rows[order[i]] - rows[order[i - 1]] - 1) * row_bytes, kWidestGapBytes);
  return wasted > 4 * row_bytes * std::ssize(rows);
}

int64_t RowsInBatch(const TensorInfo& tensor) {
  constexpr int64_t kBookkeeping = 16;
  return 1 +
         (std::max<int64_t>(4 << 20, 8 * tensor.shape[0]) / (BytesInRow(tensor) + kBookkeeping));
}

}  // namespace ckptscope
