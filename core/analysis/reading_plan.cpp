#include "core/analysis/reading_plan.h"

#include "core/storage/storage.h"

namespace ckptscope {
namespace {

std::vector<FileRange> RemoteRangesOf(const Checkpoint& checkpoint, TensorId tensor) {
  std::vector<FileRange> ranges;
  // Work on a local disk pays nothing for this.
  if (DownloadedBytes() == 0) return ranges;
  std::vector<Origin> stored;
  for (const Origin& origin : checkpoint.OriginsOf(tensor)) {
    const StoredInputs* inputs = origin.checkpoint->stored_inputs();
    std::ranges::copy(inputs != nullptr ? inputs->tensors : std::vector{origin},
                      std::back_inserter(stored));
  }
  for (const auto& [home, id] : stored) {
    const TensorInfo& info = home->tensor(id);
    for (size_t slice = 0; info.problem.ok() && slice < info.slices.size(); ++slice) {
      const FileRange place = home->PlaceOf({id, slice});
      if (place.file != nullptr && place.file->RemotePlaceOf({}).file != nullptr)
        ranges.push_back(place);
    }
  }
  return ranges;
}

std::vector<FileRange> InSegments(const std::vector<FileRange>& ranges) {
  constexpr int64_t kSegment = 8 << 20;
  std::vector<FileRange> segments;
  for (const auto& [file, range, slack] : ranges) {
    for (int64_t at = range.offset; at < range.end(); at += kSegment)
      segments.push_back({file, {at, std::min(kSegment, range.end() - at)}});
  }
  return segments;
}

}  // namespace

void ReadingOrder::Add(const Checkpoint& checkpoint, TensorId tensor) {
  std::ranges::copy(RemoteRangesOf(checkpoint, tensor), std::back_inserter(ranges_));
}

void ReadingOrder::AddPair(const Checkpoint& a, TensorId of_a, const Checkpoint& b, TensorId of_b) {
  AddInTurn(std::array{InSegments(RemoteRangesOf(a, of_a)), InSegments(RemoteRangesOf(b, of_b))});
}

void ReadingOrder::AddInStep(std::span<const TensorHandle> tensors) {
  std::vector<std::vector<FileRange>> lists;
  for (const auto& [checkpoint, id] : tensors)
    lists.push_back(InSegments(RemoteRangesOf(*checkpoint, id)));
  AddInTurn(lists);
}

void ReadingOrder::AddInTurn(std::span<const std::vector<FileRange>> lists) {
  const size_t longest = std::ranges::max_element(lists, {}, std::ranges::size)->size();
  for (size_t i = 0; i < longest; ++i) {
    for (const std::vector<FileRange>& list : lists) {
      if (i < list.size()) ranges_.push_back(list[i]);
    }
  }
}

DownloadPlan PlanReading(const Checkpoint* checkpoint, std::span<const TensorId> tensors) {
  ReadingOrder order;
  for (const TensorId tensor : checkpoint != nullptr ? tensors : tensors.first(0))
    order.Add(*checkpoint, tensor);
  return order.Plan();
}

}  // namespace ckptscope
