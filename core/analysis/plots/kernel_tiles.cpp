#include "core/analysis/plots/kernel_tiles.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/tensor/elements.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

// The positions of out, in, height and width among the axes.
std::array<size_t, 4> KernelAxes(bool has_units_first) {
  return has_units_first ? std::array<size_t, 4>{0, 1, 2, 3} : std::array<size_t, 4>{3, 2, 0, 1};
}

}  // namespace

bool IsConvolutionKernel(const TensorInfo& info, bool has_units_first) {
  constexpr int64_t kLongestSide = 32;
  if (info.shape.size() != 4 || KindOf(info.dtype) != DTypeKind::kFloat) return false;
  const auto [out, in, height, width] = KernelAxes(has_units_first);
  return ElementCount(info.shape) > 0 && info.shape[height] * info.shape[width] > 1 &&
         std::max(info.shape[height], info.shape[width]) <= kLongestSide;
}

absl::StatusOr<KernelTiles> ReadKernelTiles(const TensorHandle& kernel, bool has_units_first) {
  const Shape& shape = kernel.info().shape;
  const auto [out, in, height, width] = KernelAxes(has_units_first);
  KernelTiles tiles{.height = shape[height],
                    .width = shape[width],
                    .all_inputs = shape[in],
                    .all_filters = shape[out]};
  const bool is_one_tile_each = tiles.is_color() || tiles.all_inputs == 1;
  tiles.inputs = std::min<int64_t>(tiles.all_inputs, 16);
  tiles.filters = std::min<int64_t>(tiles.all_filters, is_one_tile_each ? 256 : 24);
  Box box = WholeBox(shape);
  box[in].length = tiles.inputs;
  box[out].length = tiles.filters;
  CKPT_ASSIGN_OR_RETURN(const Region region, ReadRegion(*kernel.checkpoint, kernel.id, box));

  const Shape read = ShapeOf(box);
  const Shape ordered = {tiles.filters, tiles.inputs, tiles.height, tiles.width};
  tiles.values.resize(region.count);
  for (int64_t i = 0; i < region.count; ++i) {
    const Index at = IndexAt(read, i);
    const double value = ToDouble(region.dtype, region.NumberAt(i));
    tiles.values[OffsetOf(ordered, {at[out], at[in], at[height], at[width]})] = value;
    if (std::isfinite(value)) tiles.largest = std::max(tiles.largest, std::abs(value));
  }
  return tiles;
}

}  // namespace ckptscope
