#include "core/compare/rearranged.h"

#include <cstring>

#include "core/base/status.h"
#include "core/model/names/other_formats.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

struct Rearrangement {
  std::vector<size_t> axes;
  // The runs of rows whose two halves are interleaved, in the result and in the source. Zero for
  // none.
  int64_t wanted_run = 0;
  int64_t stored_run = 0;

  bool changes_nothing() const { return axes.empty() && wanted_run == stored_run; }

  int64_t StoredRowOf(int64_t row) const {
    if (const int64_t run = wanted_run; run > 0)
      row = (row / run * run) + (row % 2 * (run / 2)) + (row % run / 2);
    if (const int64_t run = stored_run; run > 0)
      row = (row / run * run) + (row % (run / 2) * 2) + (row % run / (run / 2));
    return row;
  }
};

class RearrangedTensor final : public Checkpoint {
 public:
  RearrangedTensor(TensorHandle source, Rearrangement how)
      : Checkpoint(ListingOf(source.info(), how)),
        source_(std::move(source)),
        how_(std::move(how)) {
    inputs_.tensors = source_.checkpoint->OriginsOf(source_.id);
  }

  const StoredInputs* stored_inputs() const override { return &inputs_; }

 private:
  static Listing ListingOf(TensorInfo info, const Rearrangement& how) {
    info.shape = PermutedShape(info.shape, how.axes);
    info.slices = {WholeBox(info.shape)};
    return {.tensors = {std::move(info)}};
  }

  absl::Status DoReadElements(SliceRef /*slice*/, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    const int64_t width = WidthOf(tensor({}).dtype);
    for (const Box& box : BoxesOfRun(tensor({}).shape, {first, std::ssize(out) / width})) {
      CKPT_RETURN_IF_ERROR(how_.axes.empty() ? ReadRows(box, out.data())
                                             : ReadPermuted(box, out.data()));
      out = out.subspan(ElementCount(box) * width);
    }
    return absl::OkStatus();
  }

  absl::Status ReadRows(Box box, std::byte* out) const {
    const Extent rows = box.front();
    for (int64_t row = rows.start; row < rows.end(); ++row) {
      box.front() = {how_.StoredRowOf(row), 1};
      CKPT_ASSIGN_OR_RETURN(const Region region, ReadRegion(*source_.checkpoint, source_.id, box));
      out = std::ranges::copy(region.numbers, out).out;
    }
    return absl::OkStatus();
  }

  absl::Status ReadPermuted(const Box& box, std::byte* out) const {
    const size_t rank = box.size();
    Box stored = box;
    for (size_t axis = 0; axis < rank; ++axis) stored[how_.axes[axis]] = box[axis];
    CKPT_ASSIGN_OR_RETURN(const Region region, ReadRegion(*source_.checkpoint, source_.id, stored));
    Shape strides(rank, 1);
    for (size_t axis = rank - 1; axis > 0; --axis)
      strides[axis - 1] = strides[axis] * stored[axis].length;
    strides = PermutedShape(strides, how_.axes);
    const int64_t width = WidthOf(region.dtype);
    Shape index(rank, 0);
    for (int64_t i = 0, from = 0; i < region.count; ++i) {
      std::memcpy(out + (i * width), region.NumberAt(from), width);
      for (size_t axis = rank; axis-- > 0;) {
        from += strides[axis];
        if (++index[axis] < box[axis].length) break;
        from -= strides[axis] * std::exchange(index[axis], 0);
      }
    }
    return absl::OkStatus();
  }

  TensorHandle source_;
  Rearrangement how_;
  StoredInputs inputs_;
};

}  // namespace

InventoryPtr RearrangedLike(const Inventory& a, InventoryPtr b, std::span<const ItemPair> pairs,
                            bool transposes, int64_t& changed) {
  TensorsByKey tensors;
  for (const auto& [of_a, of_b] : pairs) {
    if (!of_a || !of_b) continue;
    const Rearrangement how{transposes ? AxesLike(a[*of_a], (*b)[*of_b]) : std::vector<size_t>(),
                            a.MeaningOf(*of_a).interleaved_rows,
                            b->MeaningOf(*of_b).interleaved_rows};
    if (how.changes_nothing()) continue;
    const Item& weight = (*b)[*of_b];
    if (weight.table != nullptr || (how.axes.empty() && weight.shape != a[*of_a].shape)) continue;
    ++changed;
    std::vector<size_t> items = weight.slots;
    items.push_back(*of_b);
    for (const size_t item : items) {
      const TensorHandle values = b->ValuesOf(item);
      if (values.info().shape == weight.shape && IsNumeric(values.info().dtype))
        tensors[values.info().key] = {std::make_shared<RearrangedTensor>(values, how)};
    }
  }
  if (tensors.empty()) return b;
  const Model& model = b->model();
  for (size_t i = 0; i < model.stored().tensors().size(); ++i)
    tensors.emplace(model.stored().tensors()[i].key, b->Stored(TensorAt(i)));
  return std::make_shared<const Inventory>(std::make_shared<const Model>(model, Assemble(tensors)),
                                           Inventory::Coverage::kEveryKey);
}

}  // namespace ckptscope
