#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/base/work.h"
#include "core/tensor/checkpoint.h"
#include "core/tensor/elements.h"

namespace ckptscope {

// The values in a box of a tensor, in row-major order, however the tensor is sliced.
struct Region {
  DType dtype = DType::kInvalid;
  int64_t count = 0;
  std::vector<std::byte> numbers;    // For numeric dtypes; zero where nothing is stored.
  std::vector<StringValue> strings;  // For strings.
  std::vector<bool> gaps;            // Empty if every element is stored.

  bool IsStored(int64_t position) const { return gaps.empty() || !gaps[position]; }
  const std::byte* NumberAt(int64_t position) const { return &numbers[position * WidthOf(dtype)]; }

  // A stored element as one printable line. A string that was cut short ends in an ellipsis.
  std::string Format(int64_t position, Precision precision) const;
};

constexpr int64_t kWholeStrings = INT64_MAX;

// Reads a box, which the caller must keep small enough for memory. Checksums of numeric tensors
// cover whole slices, and are not verified here.
absl::StatusOr<Region> ReadRegion(const Checkpoint& checkpoint, TensorId tensor, const Box& box,
                                  int64_t max_string_bytes = kWholeStrings);

// Reads a box in order, as regions that fit in memory. `visit` also gets each region's starting
// position in the box, and returns whether to continue.
absl::Status ForEachRegion(const Checkpoint& checkpoint, TensorId tensor, const Box& box,
                           const Work& work,
                           absl::FunctionRef<bool(const Region&, int64_t first)> visit);

// Reads a whole tensor in row-major order, and verifies the checksums of the same bytes that it
// returns. The checkpoint must outlive the reader.
class CheckedReader {
 public:
  CheckedReader(const Checkpoint& checkpoint, TensorId tensor);

  // Returns no regions at the end. A wrong checksum fails the call that reads the last elements.
  absl::StatusOr<std::vector<Region>> Next(int64_t most_elements);

 private:
  const Checkpoint* checkpoint_;
  TensorId tensor_;
  int64_t position_ = 0;
  std::vector<Checksum> crcs_;
};

// Returns the box that covers `rows` of axis 0 and all of the other axes.
Box RowsBox(const Shape& shape, Extent rows);

// Cuts a run of the row-major positions of `shape` into the few boxes that hold it, in order.
std::vector<Box> BoxesOfRun(const Shape& shape, Extent run);

}  // namespace ckptscope
