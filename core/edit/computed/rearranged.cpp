#include "core/edit/computed/rearranged.h"

#include <algorithm>
#include <cstring>

#include <absl/container/flat_hash_map.h>

#include "core/edit/computed/computed.h"
#include "core/tensor/computation.h"

namespace ckptscope {
namespace {

TensorInfo WithRows(const TensorInfo& like, int64_t rows) {
  Shape shape = like.shape;
  shape[0] = rows;
  return LayoutOf(like.dtype, shape);
}

// Follows each row through the row maps to the tensor that holds its values, and reads only that
// tensor. Reading through the intermediate tensors would also read the gaps, at every level.
absl::Status ReadPickedRows(const RowSources& map, const Box& box, std::span<std::byte> out) {
  struct Source {
    const TensorHandle* tensor = nullptr;
    const RowSources* map = nullptr;
    Moves moves;
  };
  absl::flat_hash_map<std::pair<const Checkpoint*, TensorId>, Source> sources;
  for (int64_t row = box[0].start; row < box[0].end(); ++row) {
    RowOrigin origin{.row = row};
    Source* source = nullptr;
    for (const RowSources* next = &map; next != nullptr; next = source->map) {
      origin = (*next)(origin.row);
      source = &sources[{origin.tensor->checkpoint.get(), origin.tensor->id}];
      if (source->tensor == nullptr) *source = {origin.tensor, RowSourcesOf(*origin.tensor)};
    }
    AddMove(source->moves, {row, origin.row, 1});
  }
  for (auto& [identity, source] : sources)
    CKPT_RETURN_IF_ERROR(MoveItems(*source.tensor, 0, std::move(source.moves), box, out));
  return absl::OkStatus();
}

// `pick` maps a row to the index of a part and a row within that part.
TensorHandle Picked(std::vector<TensorHandle> parts, int64_t rows,
                    std::function<std::pair<int64_t, int64_t>(int64_t)> pick) {
  const auto kept = std::make_shared<const std::vector<TensorHandle>>(std::move(parts));
  const RowSources map = [kept, pick = std::move(pick)](int64_t row) {
    const auto [part, own_row] = pick(row);
    return RowOrigin{&(*kept)[part], own_row};
  };
  return Computed(
      WithRows(kept->front().info(), rows), *kept,
      [map](const Box& box, std::span<std::byte> out) { return ReadPickedRows(map, box, out); },
      map);
}

}  // namespace

TensorHandle Resliced(const TensorHandle& values, const TensorInfo& layout) {
  if (values.info().slices == layout.slices) return values;
  TensorInfo info = values.info();
  info.slices = layout.slices;
  return Computed(
      std::move(info), {&values, 1},
      [values](const Box& box, std::span<std::byte> out) { return ReadInto(values, box, out); });
}

std::vector<Box> EvenSlices(const Shape& shape, size_t axis, int64_t count) {
  std::vector<Box> slices(count, WholeBox(shape));
  int64_t start = 0;
  for (int64_t i = 0; i < count; ++i) {
    slices[i][axis] = {start, (shape[axis] / count) + (i < shape[axis] % count ? 1 : 0)};
    start = slices[i][axis].end();
  }
  return slices;
}

TensorHandle Overlaid(const TensorHandle& background, const TensorHandle& values,
                      std::vector<Box> boxes) {
  return Computed(
      background.info(), std::array{background, values},
      [background, values, boxes = std::move(boxes)](const Box& box, std::span<std::byte> out) {
        CKPT_RETURN_IF_ERROR(ReadInto(background, box, out));
        const int64_t width = WidthOf(background.info().dtype);
        for (const Box& covered : boxes) {
          const std::optional<Box> common = Intersect(covered, box);
          if (!common) continue;
          CKPT_ASSIGN_OR_RETURN(const Region region, ReadBox(values, *common));
          ForEachLine(*common, box, [&](int64_t in_common, int64_t in_box, int64_t length) {
            std::memcpy(&out[in_box * width], region.NumberAt(in_common), length * width);
          });
        }
        return absl::OkStatus();
      });
}

TensorHandle Rearranged(const TensorHandle& background, const TensorHandle& values, size_t axis,
                        std::shared_ptr<const Moves> moves) {
  return Computed(
      background.info(), std::array{background, values},
      [background, mover = std::make_shared<const Mover>(values, axis, std::move(moves))](
          const Box& box, std::span<std::byte> out) {
        CKPT_RETURN_IF_ERROR(ReadInto(background, box, out));
        return mover->MoveInto(box, out);
      });
}

TensorHandle MovedRowsMask(const TensorInfo& layout, std::shared_ptr<const Moves> moves) {
  return Computed(LayoutOf(DType::kUInt8, layout.shape), {},
                  [moves = std::move(moves)](const Box& box, std::span<std::byte> out) {
                    const int64_t width = ElementCount(Box(box.begin() + 1, box.end()));
                    std::ranges::fill(out, std::byte{0});
                    ForEachMoveInto(*moves, box[0], [&](const Move& move) {
                      std::ranges::fill(
                          out.subspan((move.to - box[0].start) * width, move.length * width),
                          std::byte{1});
                    });
                    return absl::OkStatus();
                  });
}

TensorHandle RowsOf(const TensorHandle& values, Extent rows, int64_t stride) {
  return Picked({values}, rows.length, [first = rows.start, stride](int64_t row) {
    return std::pair(0, first + (row * stride));
  });
}

TensorHandle Interleaved(const std::vector<TensorHandle>& parts) {
  int64_t rows = 0;
  for (const TensorHandle& part : parts) rows += part.info().shape[0];
  return Picked(parts, rows, [count = std::ssize(parts)](int64_t row) {
    return std::pair(row % count, row / count);
  });
}

TensorHandle Stacked(const std::vector<TensorHandle>& parts) {
  std::vector<int64_t> starts = {0};
  for (const TensorHandle& part : parts) starts.push_back(starts.back() + part.info().shape[0]);
  return Picked(parts, starts.back(), [starts](int64_t row) {
    const int64_t part = std::ranges::upper_bound(starts, row) - starts.begin() - 1;
    return std::pair(part, row - starts[part]);
  });
}

TensorHandle RepeatedItem(const TensorInfo& layout, const TensorHandle& values, size_t axis,
                          int64_t item) {
  return Computed(
      layout, {&values, 1}, [values, axis, item](const Box& box, std::span<std::byte> out) {
        Box one = box;
        one[axis] = {item, 1};
        CKPT_ASSIGN_OR_RETURN(const Region region, ReadBox(values, one));
        const int64_t run =
            ElementCount(Box(box.begin() + axis + 1, box.end())) * WidthOf(region.dtype);
        for (int64_t done = 0; done < std::ssize(out); done += run)
          std::memcpy(&out[done], &region.numbers[done / run / box[axis].length * run], run);
        return absl::OkStatus();
      });
}

}  // namespace ckptscope
