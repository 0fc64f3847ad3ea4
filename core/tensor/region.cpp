#include "core/tensor/region.h"

#include <algorithm>
#include <cstring>

#include <absl/functional/function_ref.h>
#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

// Elements that are contiguous both in a slice and in the region.
struct Run {
  int64_t in_slice;
  int64_t in_region;
  int64_t length;
};

// Visits the runs that make up `common`, the overlap of `slice` and `region`, in order.
absl::Status ForEachRun(const Box& slice, const Box& region, const Box& common,
                        absl::FunctionRef<absl::Status(const Run&)> visit) {
  // A run spans the trailing axes on which all three boxes agree, plus one more axis.
  size_t outer_axes = common.size();
  int64_t length = 1;
  while (outer_axes > 0) {
    const size_t axis = --outer_axes;
    length *= common[axis].length;
    if (common[axis] != slice[axis] || common[axis] != region[axis]) break;
  }

  Index index;
  for (const Extent& extent : common) index.push_back(extent.start);
  const auto offset_in = [&](const Box& box) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < box.size(); ++axis) {
      offset = (offset * box[axis].length) + index[axis] - box[axis].start;
    }
    return offset;
  };
  for (int64_t left = ElementCount(common); left > 0; left -= length) {
    CKPT_RETURN_IF_ERROR(visit({offset_in(slice), offset_in(region), length}));
    for (size_t axis = outer_axes; axis-- > 0;) {
      if (++index[axis] < common[axis].end()) break;
      index[axis] = common[axis].start;
    }
  }
  return absl::OkStatus();
}

// Copies runs from one slice into a region. Runs that lie close together share one read, since a
// column of a narrow matrix would otherwise cost a system call for each element.
class RunCopier {
 public:
  RunCopier(const Checkpoint& checkpoint, SliceRef slice, int64_t max_string_bytes, Checksum* crc,
            Region& region)
      : checkpoint_(checkpoint),
        slice_(slice),
        max_string_bytes_(max_string_bytes),
        crc_(crc),
        region_(region) {}

  absl::Status Add(const Run& run) {
    constexpr int64_t kWidestGap = 1024;
    constexpr int64_t kLongestRead = 64 << 10;
    if (!runs_.empty() && (run.in_slice - Pending().end() > kWidestGap ||
                           run.in_slice + run.length - Pending().start > kLongestRead)) {
      CKPT_RETURN_IF_ERROR(Flush());
    }
    runs_.push_back(run);
    return absl::OkStatus();
  }

  absl::Status Flush() {
    const absl::Status status = region_.dtype == DType::kString ? CopyStrings() : CopyNumbers();
    runs_.clear();
    return status;
  }

 private:
  Extent Pending() const {
    const int64_t start = runs_.front().in_slice;
    return {start, runs_.back().in_slice + runs_.back().length - start};
  }

  absl::Status CopyNumbers() {
    const int64_t width = WidthOf(region_.dtype);
    const Extent pending = Pending();
    const auto place_of = [&](const Run& run) {
      return std::span(region_.numbers).subspan(run.in_region * width, run.length * width);
    };
    if (runs_.size() == 1)
      return checkpoint_.ReadElements(slice_, pending.start, place_of(runs_[0]), crc_);
    buffer_.resize(pending.length * width);
    CKPT_RETURN_IF_ERROR(checkpoint_.ReadElements(slice_, pending.start, buffer_, crc_));
    for (const Run& run : runs_) {
      const auto place = place_of(run);
      std::memcpy(place.data(), &buffer_[(run.in_slice - pending.start) * width], place.size());
    }
    return absl::OkStatus();
  }

  absl::Status CopyStrings() {
    const Extent pending = Pending();
    CKPT_ASSIGN_OR_RETURN(auto strings,
                          checkpoint_.ReadStrings(slice_, pending, max_string_bytes_));
    for (const Run& run : runs_) {
      const auto first = strings.begin() + (run.in_slice - pending.start);
      std::move(first, first + run.length, region_.strings.begin() + run.in_region);
    }
    return absl::OkStatus();
  }

  const Checkpoint& checkpoint_;
  SliceRef slice_;
  int64_t max_string_bytes_;
  Checksum* crc_;
  Region& region_;
  std::vector<Run> runs_;
  std::vector<std::byte> buffer_;
};

absl::Status CheckReadable(const TensorInfo& info, const Box& box) {
  if (info.slices.empty()) CKPT_RETURN_IF_ERROR(info.problem);
  if (KindOf(info.dtype) == DTypeKind::kOpaque) {
    return absl::InvalidArgumentError(fmt::format("{} is of type {}, whose values cannot be shown",
                                                  Quoted(info.key), DTypeName(info.dtype)));
  }
  if (!FitsIn(box, info.shape)) {
    return absl::OutOfRangeError(fmt::format("the part asked for is outside {}, of shape {}",
                                             Quoted(info.key), FormatShape(info.shape)));
  }
  return absl::OkStatus();
}

// `crcs` is empty, or has one for each slice.
absl::StatusOr<Region> ReadSlices(const Checkpoint& checkpoint, TensorId tensor, const Box& box,
                                  int64_t max_string_bytes, std::span<Checksum> crcs) {
  constexpr size_t kWorthIndexing = 16;
  const TensorInfo& info = checkpoint.tensor(tensor);
  CKPT_RETURN_IF_ERROR(CheckReadable(info, box));
  const SliceIndex* index = info.slices.size() >= kWorthIndexing && !box.empty()
                                ? &checkpoint.SliceIndexOf(tensor)
                                : nullptr;

  Region region{.dtype = info.dtype, .count = ElementCount(box)};
  region.numbers.resize(region.count * WidthOf(info.dtype));
  if (info.dtype == DType::kString) region.strings.resize(region.count);
  if ((index != nullptr ? index->stored_elements() : info.StoredElementCount()) <
      ElementCount(info.shape))
    region.gaps.assign(region.count, true);

  const auto copy_from = [&](size_t slice) {
    const std::optional<Box> common = Intersect(info.slices[slice], box);
    if (!common) return absl::OkStatus();
    RunCopier copier(checkpoint, {tensor, slice}, max_string_bytes,
                     crcs.empty() ? nullptr : &crcs[slice], region);
    CKPT_RETURN_IF_ERROR(ForEachRun(info.slices[slice], box, *common, [&](const Run& run) {
      if (!region.gaps.empty()) std::fill_n(region.gaps.begin() + run.in_region, run.length, false);
      return copier.Add(run);
    }));
    return copier.Flush();
  };
  if (index != nullptr) {
    for (const size_t slice : index->Near(box)) CKPT_RETURN_IF_ERROR(copy_from(slice));
  } else {
    for (size_t slice = 0; slice < info.slices.size(); ++slice)
      CKPT_RETURN_IF_ERROR(copy_from(slice));
  }
  return region;
}

}  // namespace

std::string Region::Format(int64_t position, Precision precision) const {
  if (dtype != DType::kString) return FormatElement(dtype, NumberAt(position), precision);
  const StringValue& value = strings[position];
  return Printable(value.head) + (std::ssize(value.head) < value.size ? "…" : "");
}

absl::StatusOr<Region> ReadRegion(const Checkpoint& checkpoint, TensorId tensor, const Box& box,
                                  int64_t max_string_bytes) {
  return ReadSlices(checkpoint, tensor, box, max_string_bytes, {});
}

CheckedReader::CheckedReader(const Checkpoint& checkpoint, TensorId tensor)
    : checkpoint_(&checkpoint), tensor_(tensor), crcs_(checkpoint.tensor(tensor).slices.size()) {}

absl::StatusOr<std::vector<Region>> CheckedReader::Next(int64_t most_elements) {
  const TensorInfo& info = checkpoint_->tensor(tensor_);
  CKPT_RETURN_IF_ERROR(info.problem);
  const int64_t count = ElementCount(info.shape);
  const Extent run{position_, std::min(most_elements, count - position_)};
  std::vector<Region> regions;
  for (const Box& box : BoxesOfRun(info.shape, run)) {
    CKPT_ASSIGN_OR_RETURN(regions.emplace_back(),
                          ReadSlices(*checkpoint_, tensor_, box, kWholeStrings, crcs_));
  }
  position_ = run.end();
  if (run.length == 0 || position_ < count || !IsNumeric(info.dtype)) return regions;
  for (size_t slice = 0; slice < crcs_.size(); ++slice)
    CKPT_RETURN_IF_ERROR(checkpoint_->VerifyChecksum({tensor_, slice}, crcs_[slice]));
  return regions;
}

absl::Status ForEachRegion(const Checkpoint& checkpoint, TensorId tensor, const Box& box,
                           const Work& work,
                           absl::FunctionRef<bool(const Region&, int64_t)> visit) {
  const int64_t batch = IsNumeric(checkpoint.tensor(tensor).dtype) ? 64 << 10 : 1 << 10;
  const int64_t count = ElementCount(box);
  for (int64_t first = 0; first < count;) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    for (Box& part : BoxesOfRun(ShapeOf(box), {first, std::min(batch, count - first)})) {
      for (size_t axis = 0; axis < part.size(); ++axis) part[axis].start += box[axis].start;
      CKPT_ASSIGN_OR_RETURN(const Region region, ReadRegion(checkpoint, tensor, part));
      if (!visit(region, first)) return absl::OkStatus();
      first += region.count;
    }
  }
  return absl::OkStatus();
}

Box RowsBox(const Shape& shape, Extent rows) {
  Box box = WholeBox(shape);
  box[0] = rows;
  return box;
}

std::vector<Box> BoxesOfRun(const Shape& shape, Extent run) {
  std::vector<Box> boxes;
  while (run.length > 0) {
    // Grow from one element outwards, for as long as each axis is taken whole.
    const Index index = IndexAt(shape, run.start);
    Box box;
    for (const int64_t position : index) box.push_back({position, 1});
    int64_t size = 1;
    for (size_t axis = shape.size(); axis-- > 0;) {
      box[axis].length = std::min(shape[axis] - index[axis], run.length / size);
      size *= box[axis].length;
      if (box[axis].length < shape[axis]) break;
    }
    boxes.push_back(std::move(box));
    run = {run.start + size, run.length - size};
  }
  return boxes;
}

}  // namespace ckptscope
