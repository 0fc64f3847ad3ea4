#include "core/tensor/computation.h"

#include <algorithm>
#include <set>

namespace ckptscope {
namespace {

using Inputs = std::shared_ptr<const StoredInputs>;

class ComputedCheckpoint final : public Checkpoint {
 public:
  ComputedCheckpoint(TensorInfo info, Inputs inputs, Compute compute, RowSources row_map,
                     std::string text = {})
      : Checkpoint({.tensors = {std::move(info)}}),
        inputs_(std::move(inputs)),
        compute_(std::move(compute)),
        row_map_(std::move(row_map)),
        text_(std::move(text)) {}

  const StoredInputs* stored_inputs() const override { return inputs_.get(); }
  const Inputs& inputs() const { return inputs_; }
  const Compute& compute() const { return compute_; }
  const RowSources& row_map() const { return row_map_; }

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    const TensorInfo& info = tensor(slice.tensor);
    const Box& stored = info.slices[slice.slice];
    const int64_t width = WidthOf(info.dtype);
    for (Box& box : BoxesOfRun(ShapeOf(stored), {first, std::ssize(out) / width})) {
      for (size_t axis = 0; axis < box.size(); ++axis) box[axis].start += stored[axis].start;
      const int64_t size = ElementCount(box) * width;
      CKPT_RETURN_IF_ERROR(compute_(box, out.first(size)));
      out = out.subspan(size);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<StringValue>> DoReadStrings(SliceRef /*slice*/, Extent elements,
                                                         int64_t max_bytes) const override {
    return std::vector(elements.length, StringValue{text_.substr(0, max_bytes), std::ssize(text_)});
  }

  Inputs inputs_;
  Compute compute_;
  RowSources row_map_;
  std::string text_;
};

// Lists the stored tensors that `tensors` are computed from. An existing list is shared where
// possible, because every new partition of a table may depend on all the old partitions.
Inputs StoredInputsOf(std::span<const TensorHandle> tensors) {
  std::set<Origin> stored;
  std::set<Inputs> lists;
  for (const TensorHandle& tensor : tensors) {
    for (const Origin& origin : tensor.checkpoint->OriginsOf(tensor.id)) {
      const auto* computed = dynamic_cast<const ComputedCheckpoint*>(origin.checkpoint);
      if (computed == nullptr) stored.insert(origin);
      if (computed != nullptr && !computed->inputs()->tensors.empty())
        lists.insert(computed->inputs());
    }
  }
  if (stored.empty() && lists.size() == 1) return *lists.begin();
  for (const Inputs& list : lists) stored.insert(list->tensors.begin(), list->tensors.end());
  auto inputs = std::make_shared<StoredInputs>();
  inputs->tensors.assign(stored.begin(), stored.end());
  return inputs;
}

// Whether the box is one run of the row-major positions of a tensor that is stored in one piece.
bool IsOneRun(const TensorInfo& info, const Box& box) {
  if (info.slices.size() != 1 || info.slices.front() != WholeBox(info.shape)) return false;
  size_t axis = 0;
  while (axis < box.size() && box[axis].length == 1) ++axis;
  while (++axis < box.size()) {
    if (box[axis].length != info.shape[axis]) return false;
  }
  return true;
}

}  // namespace

TensorInfo LayoutOf(DType dtype, const Shape& shape) {
  return {.dtype = dtype, .shape = shape, .slices = {WholeBox(shape)}};
}

TensorHandle Computed(TensorInfo info, std::span<const TensorHandle> inputs, Compute compute,
                      RowSources row_map) {
  info.bytes = info.StoredElementCount() * WidthOf(info.dtype);

  info.problem = absl::OkStatus();
  for (const TensorHandle& input : inputs) info.problem.Update(input.info().problem);
  return {std::make_shared<const ComputedCheckpoint>(std::move(info), StoredInputsOf(inputs),
                                                     std::move(compute), std::move(row_map))};
}

const RowSources* RowSourcesOf(const TensorHandle& tensor) {
  const auto* computed = dynamic_cast<const ComputedCheckpoint*>(tensor.checkpoint.get());
  return computed != nullptr && computed->row_map() ? &computed->row_map() : nullptr;
}

TensorHandle ComputedText(TensorInfo info, std::string text) {
  return {std::make_shared<const ComputedCheckpoint>(std::move(info), StoredInputsOf({}), Compute(),
                                                     RowSources(), std::move(text))};
}

absl::StatusOr<Region> ReadBox(const TensorHandle& tensor, const Box& box) {
  return ReadRegion(*tensor.checkpoint, tensor.id, box);
}

absl::StatusOr<std::vector<double>> ReadDoubles(const TensorHandle& tensor, const Box& box) {
  CKPT_ASSIGN_OR_RETURN(const Region region, ReadBox(tensor, box));
  std::vector<double> values(region.count);
  ToDoubles(region.dtype, region.numbers, values);
  return values;
}

absl::Status ReadInto(const TensorHandle& tensor, const Box& box, std::span<std::byte> out) {
  // Compute straight into `out`, so that a long chain of edits shares one buffer.
  const auto* computed = dynamic_cast<const ComputedCheckpoint*>(tensor.checkpoint.get());
  if (computed != nullptr && !out.empty()) return computed->compute()(box, out);
  if (IsOneRun(tensor.info(), box) && !out.empty()) {
    Index first;
    for (const Extent& extent : box) first.push_back(extent.start);
    return tensor.checkpoint->ReadElements({tensor.id}, OffsetOf(tensor.info().shape, first), out);
  }
  CKPT_ASSIGN_OR_RETURN(const Region region, ReadBox(tensor, box));
  std::ranges::copy(region.numbers, out.begin());
  return absl::OkStatus();
}

void ForEachLine(const Box& part, const Box& whole,
                 absl::FunctionRef<void(int64_t in_part, int64_t in_whole, int64_t length)> visit) {
  const int64_t length = part.empty() ? 1 : part.back().length;
  const Shape part_shape = ShapeOf(part);
  const Shape whole_shape = ShapeOf(whole);
  for (int64_t first = 0, count = ElementCount(part); first < count; first += length) {
    Index index = IndexAt(part_shape, first);
    for (size_t axis = 0; axis < index.size(); ++axis)
      index[axis] += part[axis].start - whole[axis].start;
    visit(first, OffsetOf(whole_shape, index), length);
  }
}

}  // namespace ckptscope
