#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <absl/functional/function_ref.h>

#include "core/base/parallel.h"
#include "core/base/work.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

constexpr int64_t kSegmentBytes = 8 << 20;
constexpr size_t kDoublesAtOnce = 1024;

// A few megabytes of one slice: the unit of work for a thread.
class Segment {
 public:
  Segment(const Checkpoint& checkpoint, SliceRef slice, Extent elements, const Work& work)
      : checkpoint_(checkpoint), slice_(slice), elements_(elements), work_(work) {}

  int64_t element_count() const { return elements_.length; }

  // Reads the segment in cache-sized chunks, each valid only during `visit`. Call this only once.
  absl::Status ForEachChunk(absl::FunctionRef<void(std::span<const std::byte>)> visit);
  // Like ForEachChunk, but passes short runs of doubles, which `visit` may modify.
  absl::Status ForEachDoubles(absl::FunctionRef<void(std::span<double>)> visit);

  const Checksum& crc() const { return crc_; }

 private:
  const Checkpoint& checkpoint_;
  SliceRef slice_;
  Extent elements_;
  const Work& work_;
  Checksum crc_;
};

// Calls `body` for each segment of a numeric tensor, in parallel, and verifies the checksums of the
// tensor or, for a computed tensor, of its inputs. The returned merge steps run one at a time, in
// storage order. Progress advances by bytes; the caller must call Work::Expect.
absl::Status ScanTensor(const Checkpoint& checkpoint, TensorId tensor, const Work& work,
                        absl::FunctionRef<absl::StatusOr<MergeStep>(Segment&)> body);

// Verifies a tensor of any dtype.
absl::Status VerifyTensor(const Checkpoint& checkpoint, TensorId tensor, const Work& work);

// Verifies each stored input of the computed `tensors` once, and the files that have one checksum
// for all. This function calls Work::Expect.
absl::Status VerifyInputs(const Checkpoint& checkpoint, std::span<const TensorId> tensors,
                          const Work& work);
// Verifies only the inputs that have not passed before, which keeps previews fast.
absl::Status VerifyInputsOnce(const Checkpoint& checkpoint, TensorId tensor, const Work& work);

// Converts `elements` a few at a time, so that the doubles stay in the first-level cache.
void ForEachDoubles(DType dtype, std::span<const std::byte> elements,
                    absl::FunctionRef<void(std::span<double>)> visit);

}  // namespace ckptscope
