#include "core/analysis/plots/unit_matrix.h"

#include "core/base/status.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

class FlattenedTensor final : public Checkpoint {
 public:
  explicit FlattenedTensor(TensorHandle source)
      : Checkpoint(FlatListingOf(source.info())), source_(std::move(source)) {}

 private:
  static Listing FlatListingOf(TensorInfo info) {
    info.shape = {info.shape.front(),
                  ElementCount(Shape(info.shape.begin() + 1, info.shape.end()))};
    info.slices = {WholeBox(info.shape)};
    return {.tensors = {std::move(info)}};
  }

  absl::Status DoReadElements(SliceRef /*slice*/, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    const TensorInfo& info = source_.info();
    auto next = out.begin();
    for (const Box& box : BoxesOfRun(info.shape, {first, std::ssize(out) / WidthOf(info.dtype)})) {
      CKPT_ASSIGN_OR_RETURN(const Region region, ReadRegion(*source_.checkpoint, source_.id, box));
      next = std::ranges::copy(region.numbers, next).out;
    }
    return absl::OkStatus();
  }

  TensorHandle source_;
};

}  // namespace

TensorHandle FlattenedToRows(TensorHandle tensor) {
  return {std::make_shared<FlattenedTensor>(std::move(tensor))};
}

Index IndexBeforeFlattening(const Shape& shape, const Index& index) {
  if (index.size() != 2 || shape.size() <= 2) return index;
  Index whole(shape.size(), index.front());
  int64_t column = index.back();
  for (size_t axis = shape.size() - 1; axis > 0; --axis) {
    whole[axis] = column % shape[axis];
    column /= shape[axis];
  }
  return whole;
}

}  // namespace ckptscope
