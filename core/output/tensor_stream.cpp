#include "core/output/tensor_stream.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "core/analysis/reading_plan.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/scratch_bytes.h"
#include "core/base/status.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

constexpr int64_t kStreamChunk = 256 << 10;

// A computed tensor may gather each chunk from all over its input, as a transpose does, so it gets
// larger chunks.
int64_t ChunkBytesFor(const Checkpoint& checkpoint, TensorId tensor) {
  const bool is_computed =
      checkpoint.OriginsOf(tensor).front().checkpoint->stored_inputs() != nullptr;
  return is_computed ? 2 * kStreamChunk : kStreamChunk;
}

// The first of two values goes into the low half of their byte.
std::string TakeNibblePairs(std::string& halves) {
  std::string packed(halves.size() / 2, '\0');
  for (size_t i = 0; i < packed.size(); ++i)
    packed[i] = static_cast<char>(halves[2 * i] | (halves[(2 * i) + 1] << 4));
  halves.erase(0, 2 * packed.size());
  return packed;
}

absl::Status StreamRegions(const Checkpoint& checkpoint, TensorId tensor, ByteSink sink,
                           const Work& work) {
  const DType dtype = checkpoint.tensor(tensor).dtype;
  std::string bytes;
  for (CheckedReader reader(checkpoint, tensor);;) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    CKPT_ASSIGN_OR_RETURN(const std::vector<Region> regions,
                          reader.Next(kStreamChunk / WidthOf(dtype)));
    if (regions.empty()) return absl::OkStatus();
    for (const Region& region : regions)
      bytes.append(reinterpret_cast<const char*>(region.numbers.data()), region.numbers.size());
    CKPT_RETURN_IF_ERROR(
        sink(dtype == DType::kFloat4E2M1Fn ? TakeNibblePairs(bytes) : std::exchange(bytes, {})));
  }
}

}  // namespace

absl::StatusOr<Checksum> StreamSlice(const Checkpoint& checkpoint, SliceRef slice,
                                     ChecksumKind kind, ByteSink sink, const Work& work) {
  const TensorInfo& info = checkpoint.tensor(slice.tensor);
  const int64_t count = ElementCount(info.slices[slice.slice]);
  const int64_t per_chunk = ChunkBytesFor(checkpoint, slice.tensor) / WidthOf(info.dtype);
  // The two checksums differ for a big-endian file or a computed tensor.
  Checksum read;
  Checksum written;
  absl::Status passed;
  std::atomic<bool> has_failed = false;
  const auto fetch = [&](size_t number) -> absl::StatusOr<MergeStep> {
    if (has_failed) return passed;
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const int64_t first = static_cast<int64_t>(number) * per_chunk;
    const auto chunk =
        std::make_shared<ScratchBytes>(std::min(per_chunk, count - first) * WidthOf(info.dtype));
    Checksum of_source;
    Checksum of_chunk;
    CKPT_RETURN_IF_ERROR(checkpoint.ReadElements(slice, first, chunk->bytes(), &of_source));
    of_chunk.Add(kind, chunk->bytes());
    return [&, chunk, of_source, of_chunk] {
      if (has_failed) return;
      read.Append(of_source);
      written.Append(of_chunk);
      work.Advance(std::ssize(chunk->text()));
      passed = sink(chunk->text());
      has_failed = !passed.ok();
    };
  };
  CKPT_RETURN_IF_ERROR(ParallelReduce(CeilDivide(count, per_chunk), fetch));
  CKPT_RETURN_IF_ERROR(passed);
  CKPT_RETURN_IF_ERROR(checkpoint.VerifyChecksum(slice, read));
  return written;
}

absl::StatusOr<Checksum> StreamTensor(const Checkpoint& checkpoint, TensorId tensor,
                                      ChecksumKind kind, ByteSink sink, const Work& work) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  CKPT_RETURN_IF_ERROR(info.problem);
  const auto plan = PlanReading(&checkpoint, {&tensor, 1});
  if (IsNumeric(info.dtype) && info.dtype != DType::kFloat4E2M1Fn && info.slices.size() == 1 &&
      info.slices.front() == WholeBox(info.shape))
    return StreamSlice(checkpoint, {tensor}, kind, sink, work);
  Checksum written;
  const auto pass = [&](std::string_view bytes) {
    written.Add(kind, std::as_bytes(std::span(bytes)));
    work.Advance(std::ssize(bytes));
    return sink(bytes);
  };
  CKPT_RETURN_IF_ERROR(IsNumeric(info.dtype) ? StreamRegions(checkpoint, tensor, pass, work)
                                             : checkpoint.ReadOpaque({tensor}, pass));
  return written;
}

int64_t StreamedSize(const TensorInfo& info) {
  if (!IsNumeric(info.dtype)) return info.bytes;
  return ElementCount(info.shape) * WidthOf(info.dtype) /
         (info.dtype == DType::kFloat4E2M1Fn ? 2 : 1);
}

}  // namespace ckptscope
