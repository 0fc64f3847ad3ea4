#include "core/edit/rearranged.h"

#include <algorithm>
#include <cstring>

#include "core/edit/computation.h"
#include "core/edit/computed.h"

namespace ckptscope {
namespace {

// The parts of `moves` that land in `extent`.
Moves MovesInto(const Moves& moves, Extent extent) {
  Moves parts;
  auto move = std::ranges::partition_point(
      moves, [&](const Move& each) { return each.to + each.length <= extent.start; });
  for (; move != moves.end() && move->to < extent.end(); ++move) {
    const int64_t to = std::max(move->to, extent.start);
    const int64_t end = std::min(move->to + move->length, extent.end());
    parts.push_back({to, move->from + to - move->to, end - to});
  }
  return parts;
}

// Carries out moves that land in `box`. Those that start close together share a read.
absl::Status MoveItems(const TensorHandle& values, size_t axis, Moves moves, const Box& box,
                       std::span<std::byte> out) {
  constexpr int64_t kWidestGap = 8 << 10;
  constexpr int64_t kLongestRead = 1 << 20;
  const int64_t outer = ElementCount(Box(box.begin(), box.begin() + axis));
  const int64_t item_bytes = std::ssize(out) / outer / box[axis].length;
  std::ranges::sort(moves, {}, &Move::from);
  for (std::span<const Move> rest = moves; !rest.empty();) {
    Box from = box;
    Extent& read = from[axis] = {rest.front().from, rest.front().length};
    size_t count = 1;
    for (; count < rest.size(); ++count) {
      const int64_t length = rest[count].from + rest[count].length - read.start;
      if ((rest[count].from - read.end()) * item_bytes > kWidestGap ||
          length * item_bytes * outer > kLongestRead)
        break;
      read.length = std::max(read.length, length);
    }
    CKPT_ASSIGN_OR_RETURN(const Region region, ReadBox(values, from));
    for (const Move& move : rest.first(count)) {
      for (int64_t i = 0; i < outer; ++i) {
        std::memcpy(&out[((i * box[axis].length) + move.to - box[axis].start) * item_bytes],
                    &region.numbers[((i * read.length) + move.from - read.start) * item_bytes],
                    move.length * item_bytes);
      }
    }
    rest = rest.subspan(count);
  }
  return absl::OkStatus();
}

TensorInfo WithRows(const TensorInfo& like, int64_t rows) {
  Shape shape = like.shape;
  shape[0] = rows;
  return LayoutOf(like.dtype, shape);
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

void AddMove(Moves& moves, Move move) {
  Move* last = moves.empty() ? nullptr : &moves.back();
  if (last != nullptr && last->to + last->length == move.to &&
      last->from + last->length == move.from) {
    last->length += move.length;
  } else {
    moves.push_back(move);
  }
}

TensorHandle Rearranged(const TensorHandle& background, const TensorHandle& values, size_t axis,
                        std::shared_ptr<const Moves> moves) {
  return Computed(background.info(), std::array{background, values},
                  [background, values, axis, moves = std::move(moves)](const Box& box,
                                                                       std::span<std::byte> out) {
                    CKPT_RETURN_IF_ERROR(ReadInto(background, box, out));
                    return MoveItems(values, axis, MovesInto(*moves, box[axis]), box, out);
                  });
}

TensorHandle RowsOf(const TensorHandle& values, Extent rows, int64_t stride) {
  return Computed(WithRows(values.info(), rows.length), {&values, 1},
                  [values, rows, stride](const Box& box, std::span<std::byte> out) {
                    Moves moves;
                    for (int64_t row = box[0].start; row < box[0].end(); ++row)
                      AddMove(moves, {row, rows.start + (row * stride), 1});
                    return MoveItems(values, 0, std::move(moves), box, out);
                  });
}

TensorHandle Interleaved(const std::vector<TensorHandle>& parts) {
  int64_t rows = 0;
  for (const TensorHandle& part : parts) rows += part.info().shape[0];
  return Computed(
      WithRows(parts.front().info(), rows), parts,
      [parts](const Box& box, std::span<std::byte> out) {
        const int64_t count = std::ssize(parts);
        const int64_t end = box[0].end();
        for (int64_t first = box[0].start; first < std::min(end, box[0].start + count); ++first) {
          Moves moves;
          for (int64_t row = first; row < end; row += count) moves.push_back({row, row / count, 1});
          CKPT_RETURN_IF_ERROR(MoveItems(parts[first % count], 0, std::move(moves), box, out));
        }
        return absl::OkStatus();
      });
}

TensorHandle Transposed(const TensorHandle& values) {
  const TensorInfo& info = values.info();
  return Computed(LayoutOf(info.dtype, Shape(info.shape.rbegin(), info.shape.rend())), {&values, 1},
                  [values](const Box& box, std::span<std::byte> out) {
                    const Box reversed(box.rbegin(), box.rend());
                    CKPT_ASSIGN_OR_RETURN(const Region region, ReadBox(values, reversed));
                    const Shape from = ShapeOf(reversed);
                    const Shape to = ShapeOf(box);
                    const int64_t width = WidthOf(region.dtype);
                    for (int64_t i = 0; i < region.count; ++i) {
                      Index index = IndexAt(from, i);
                      std::ranges::reverse(index);
                      std::memcpy(&out[OffsetOf(to, index) * width], region.NumberAt(i), width);
                    }
                    return absl::OkStatus();
                  });
}

}  // namespace ckptscope
