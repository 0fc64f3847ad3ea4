#include "core/analysis/scan.h"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "core/analysis/reading_plan.h"
#include "core/base/numbers.h"
#include "core/base/scratch_bytes.h"
#include "core/tensor/elements.h"

// NOLINTBEGIN(misc-no-recursion): a scan verifies stored tensors, which have no inputs to scan.
namespace ckptscope {
namespace {

constexpr int64_t kChunkBytes = 256 << 10;

std::span<std::byte> ChunkBuffer() {
  thread_local ReadBuffer<kChunkBytes> buffer;
  return buffer.bytes();
}

std::set<const StoredInputs*> InputsOf(const Checkpoint& checkpoint, TensorId tensor) {
  std::set<const StoredInputs*> lists;
  for (const Origin& origin : checkpoint.OriginsOf(tensor)) {
    if (const StoredInputs* list = origin.checkpoint->stored_inputs()) lists.insert(list);
  }
  return lists;
}

absl::Status VerifyLists(const std::set<const StoredInputs*>& lists, const Work& work) {
  std::set<Origin> inputs;
  for (const StoredInputs* list : lists) inputs.insert(list->tensors.begin(), list->tensors.end());
  // Without a checksum, a second reading would show nothing.
  std::erase_if(inputs, [](const Origin& input) {
    const TensorInfo& info = input.checkpoint->tensor(input.tensor);
    return !input.checkpoint->has_checksums() && info.problem.ok() && !info.slices.empty() &&
           !input.checkpoint->StoredChecksum({input.tensor});
  });
  for (const auto& [home, tensor] : inputs) work.Expect(home->tensor(tensor).bytes);
  for (const auto& [home, tensor] : inputs) CKPT_RETURN_IF_ERROR(VerifyTensor(*home, tensor, work));
  for (const StoredInputs* list : lists) list->were_verified = true;
  return absl::OkStatus();
}

}  // namespace

absl::Status Segment::ForEachChunk(absl::FunctionRef<void(std::span<const std::byte>)> visit) {
  const int64_t width = WidthOf(checkpoint_.tensor(slice_.tensor).dtype);
  const int64_t chunk_elements = kChunkBytes / width;
  for (int64_t first = elements_.start; first < elements_.end(); first += chunk_elements) {
    CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
    const auto chunk =
        ChunkBuffer().first(std::min(chunk_elements, elements_.end() - first) * width);
    CKPT_RETURN_IF_ERROR(checkpoint_.ReadElements(slice_, first, chunk, &crc_));
    visit(chunk);
    work_.Advance(std::ssize(chunk));
  }
  return absl::OkStatus();
}

absl::Status Segment::ForEachDoubles(absl::FunctionRef<void(std::span<double>)> visit) {
  const DType dtype = checkpoint_.tensor(slice_.tensor).dtype;
  return ForEachChunk(
      [&](std::span<const std::byte> chunk) { ckptscope::ForEachDoubles(dtype, chunk, visit); });
}

absl::Status ScanTensor(const Checkpoint& checkpoint, TensorId tensor, const Work& work,
                        absl::FunctionRef<absl::StatusOr<MergeStep>(Segment&)> body) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  CKPT_RETURN_IF_ERROR(info.problem);
  if (!IsNumeric(info.dtype)) return absl::InvalidArgumentError("only numbers can be scanned");
  CKPT_RETURN_IF_ERROR(VerifyInputsOnce(checkpoint, tensor, work));
  const auto plan = PlanReading(&checkpoint, {&tensor, 1});
  const int64_t segment_elements = kSegmentBytes / WidthOf(info.dtype);

  // Segments are numbered consecutively across all slices.
  absl::InlinedVector<int64_t, 2> first_segments = {0};
  for (const Box& slice : info.slices) {
    first_segments.push_back(first_segments.back() +
                             CeilDivide(ElementCount(slice), segment_elements));
  }

  Checksum slice_crc;
  absl::Status verdict;
  const auto scan_segment = [&](size_t item) -> absl::StatusOr<MergeStep> {
    const auto number = static_cast<int64_t>(item);
    const size_t slice =
        std::ranges::upper_bound(first_segments, number) - first_segments.begin() - 1;
    const int64_t first = (number - first_segments[slice]) * segment_elements;
    const int64_t left = ElementCount(info.slices[slice]) - first;
    Segment segment(checkpoint, {tensor, slice}, {first, std::min(left, segment_elements)}, work);
    CKPT_ASSIGN_OR_RETURN(MergeStep merge, body(segment));
    return [&, slice, is_last = left <= segment_elements, crc = segment.crc(),
            merge = std::move(merge)] {
      merge();
      slice_crc.Append(crc);
      if (is_last)
        verdict.Update(checkpoint.VerifyChecksum({tensor, slice}, std::exchange(slice_crc, {})));
    };
  };
  CKPT_RETURN_IF_ERROR(ParallelReduce(first_segments.back(), scan_segment));
  return verdict;
}

absl::Status VerifyTensor(const Checkpoint& checkpoint, TensorId tensor, const Work& work) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  if (IsNumeric(info.dtype)) {
    return ScanTensor(checkpoint, tensor, work, [](Segment& segment) -> absl::StatusOr<MergeStep> {
      CKPT_RETURN_IF_ERROR(segment.ForEachChunk([](std::span<const std::byte>) {}));
      return [] {};
    });
  }
  CKPT_RETURN_IF_ERROR(info.problem);
  for (size_t slice = 0; slice < info.slices.size(); ++slice) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    CKPT_RETURN_IF_ERROR(checkpoint.VerifyEncoded({tensor, slice}));
  }
  work.Advance(info.bytes);
  return absl::OkStatus();
}

absl::Status VerifyInputs(const Checkpoint& checkpoint, std::span<const TensorId> tensors,
                          const Work& work) {
  std::set<const StoredInputs*> lists;
  std::set<const Checkpoint*> homes;
  for (const TensorId tensor : tensors) {
    lists.merge(InputsOf(checkpoint, tensor));
    for (const Origin& origin : checkpoint.OriginsOf(tensor)) homes.insert(origin.checkpoint);
  }
  for (const StoredInputs* list : lists) {
    for (const Origin& origin : list->tensors) homes.insert(origin.checkpoint);
  }
  for (const Checkpoint* home : homes) CKPT_RETURN_IF_ERROR(home->VerifyFile({work.stop}));
  return VerifyLists(lists, work);
}

absl::Status VerifyInputsOnce(const Checkpoint& checkpoint, TensorId tensor, const Work& work) {
  std::set<const StoredInputs*> lists = InputsOf(checkpoint, tensor);
  std::erase_if(lists, [](const StoredInputs* list) { return list->were_verified.load(); });
  return VerifyLists(lists, {work.stop});
}

void ForEachDoubles(DType dtype, std::span<const std::byte> elements,
                    absl::FunctionRef<void(std::span<double>)> visit) {
  const size_t width = WidthOf(dtype);
  std::array<double, kDoublesAtOnce> doubles;  // NOLINT(*-member-init): written before it is read.
  while (!elements.empty()) {
    const size_t count = std::min(doubles.size(), elements.size() / width);
    ToDoubles(dtype, elements.first(count * width), doubles);
    visit(std::span(doubles).first(count));
    elements = elements.subspan(count * width);
  }
}

}  // namespace ckptscope
// NOLINTEND(misc-no-recursion)
