#include "core/edit/computed.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numbers>

#include <fmt/format.h>

#include "core/analysis/difference.h"
#include "core/analysis/scan.h"
#include "core/base/text.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

// Fills `out` with the elements of a box, in row-major order.
using Compute = std::function<absl::Status(const Box& box, std::span<std::byte> out)>;

class ComputedCheckpoint final : public Checkpoint {
 public:
  ComputedCheckpoint(TensorInfo info, std::vector<TensorHandle> inputs, Compute compute,
                     std::string text = {})
      : Checkpoint({.tensors = {std::move(info)}}),
        inputs_(std::move(inputs)),
        compute_(std::move(compute)),
        text_(std::move(text)) {}

  absl::Status CheckCrc(SliceRef /*slice*/, const Crc32c& /*crc*/) const override { return {}; }
  absl::Status VerifyEncoded(SliceRef /*slice*/) const override { return {}; }

  absl::Status VerifyInputs(TensorId /*tensor*/, const Work& work) const override {
    for (const TensorHandle& input : inputs_) {
      const bool is_computed =
          dynamic_cast<const ComputedCheckpoint*>(input.checkpoint.get()) != nullptr;
      CKPT_RETURN_IF_ERROR(input.checkpoint->VerifyInputs(input.id, work));
      if (!is_computed)
        CKPT_RETURN_IF_ERROR(VerifyTensor(*input.checkpoint, input.id, {work.stop}));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Crc32c* /*crc*/) const override {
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

  std::vector<TensorHandle> inputs_;
  Compute compute_;
  std::string text_;
};

TensorHandle Computed(TensorInfo info, std::vector<TensorHandle> inputs, Compute compute) {
  info.bytes = info.StoredElementCount() * WidthOf(info.dtype);
  for (const TensorHandle& input : inputs) info.problem.Update(input.info().problem);
  return {std::make_shared<const ComputedCheckpoint>(std::move(info), std::move(inputs),
                                                     std::move(compute))};
}

absl::StatusOr<Region> Read(const TensorHandle& tensor, const Box& box) {
  return ReadRegion(*tensor.checkpoint, tensor.id, box);
}

absl::Status ReadInto(const TensorHandle& tensor, const Box& box, std::span<std::byte> out) {
  CKPT_ASSIGN_OR_RETURN(const Region region, Read(tensor, box));
  std::ranges::copy(region.numbers, out.begin());
  return absl::OkStatus();
}

// Visits each run of `part` along the last axis, with its place in `part` and in `whole`.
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

// Each element from its row-major position in the whole tensor.
TensorHandle Generated(const TensorInfo& layout, std::function<double(int64_t)> value_at) {
  return Computed({.dtype = layout.dtype, .shape = layout.shape, .slices = layout.slices}, {},
                  [dtype = layout.dtype, whole = WholeBox(layout.shape),
                   value_at = std::move(value_at)](const Box& box, std::span<std::byte> out) {
                    std::vector<double> values(ElementCount(box));
                    ForEachLine(box, whole, [&](int64_t in_box, int64_t position, int64_t length) {
                      for (int64_t i = 0; i < length; ++i)
                        values[in_box + i] = value_at(position + i);
                    });
                    FromDoubles(dtype, values, out);
                    return absl::OkStatus();
                  });
}

// SplitMix64, in (0, 1].
double NextUniform(uint64_t& state) {
  uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return std::ldexp(static_cast<double>(((bits ^ (bits >> 31)) >> 11) + 1), -53);
}

// Returns the position of the first value that does not fit.
std::optional<int64_t> Convert(const Region& region, DType dtype, std::span<std::byte> out) {
  const int64_t width = WidthOf(dtype);
  if (IsInteger(dtype)) {
    for (int64_t i = 0; i < region.count; ++i) {
      if (!FromInteger(dtype, ToInteger(region.dtype, region.NumberAt(i)), &out[i * width]))
        return i;
    }
    return std::nullopt;
  }
  std::vector<double> before(region.count);
  std::vector<double> after(region.count);
  ToDoubles(region.dtype, region.numbers, before);
  FromDoubles(dtype, before, out);
  ToDoubles(dtype, out, after);
  for (int64_t i = 0; i < region.count; ++i) {
    if (std::isfinite(before[i]) && !std::isfinite(after[i])) return i;
  }
  return std::nullopt;
}

// Visits the parts of `moves` that land in `extent`.
absl::Status ForEachMove(const Moves& moves, Extent extent,
                         absl::FunctionRef<absl::Status(const Move&)> visit) {
  auto move = std::ranges::partition_point(
      moves, [&](const Move& each) { return each.to + each.length <= extent.start; });
  for (; move != moves.end() && move->to < extent.end(); ++move) {
    const int64_t to = std::max(move->to, extent.start);
    const int64_t end = std::min(move->to + move->length, extent.end());
    CKPT_RETURN_IF_ERROR(visit({to, move->from + to - move->to, end - to}));
  }
  return absl::OkStatus();
}

absl::Status MoveRows(const TensorHandle& values, const Moves& moves, const Box& box,
                      std::span<std::byte> out) {
  const int64_t row_bytes = std::ssize(out) / box[0].length;
  return ForEachMove(moves, box[0], [&](const Move& move) {
    Box from = box;
    from[0] = {move.from, move.length};
    return ReadInto(values, from, out.subspan((move.to - box[0].start) * row_bytes));
  });
}

// On a later axis each move is a few scattered bytes, so all of that axis is read at once.
absl::Status MoveColumns(const TensorHandle& values, size_t axis, const Moves& moves,
                         const Box& box, std::span<std::byte> out) {
  Box wide = box;
  wide[axis] = {0, values.info().shape[axis]};
  const int64_t outer = ElementCount(Box(box.begin(), box.begin() + axis));
  const int64_t item_bytes = std::ssize(out) / outer / box[axis].length;
  CKPT_ASSIGN_OR_RETURN(const Region region, Read(values, wide));
  return ForEachMove(moves, box[axis], [&](const Move& move) {
    for (int64_t i = 0; i < outer; ++i) {
      std::memcpy(&out[((i * box[axis].length) + move.to - box[axis].start) * item_bytes],
                  &region.numbers[((i * wide[axis].length) + move.from) * item_bytes],
                  move.length * item_bytes);
    }
    return absl::OkStatus();
  });
}

}  // namespace

TensorInfo LayoutOf(DType dtype, const Shape& shape) {
  return {.dtype = dtype, .shape = shape, .slices = {WholeBox(shape)}};
}

TensorHandle Constant(const TensorInfo& layout, double value) {
  std::vector<std::byte> element(WidthOf(layout.dtype));
  FromDoubles(layout.dtype, {&value, 1}, element);
  return Computed({.dtype = layout.dtype, .shape = layout.shape, .slices = layout.slices}, {},
                  [element](const Box& /*box*/, std::span<std::byte> out) {
                    std::ranges::copy(element, out.begin());
                    for (size_t done = element.size(); done < out.size(); done *= 2)
                      std::memcpy(&out[done], out.data(), std::min(done, out.size() - done));
                    return absl::OkStatus();
                  });
}

TensorHandle RandomNormal(const TensorInfo& layout, double deviation, uint64_t seed) {
  return Generated(layout, [deviation, seed](int64_t position) {
    uint64_t state = seed ^ (static_cast<uint64_t>(position) * 0xD1342543DE82EF95);
    while (true) {
      const double radius = std::sqrt(-2 * std::log(NextUniform(state)));
      const double normal = radius * std::cos(2 * std::numbers::pi * NextUniform(state));
      if (std::abs(normal) <= 2) return normal * deviation;
    }
  });
}

TensorHandle Held(DType dtype, const Shape& shape, std::vector<double> values) {
  return Generated(LayoutOf(dtype, shape),
                   [values = std::move(values)](int64_t position) { return values[position]; });
}

TensorHandle Text(std::string value) {
  TensorInfo info = LayoutOf(DType::kString, {});
  info.bytes = std::ssize(value);
  return {std::make_shared<const ComputedCheckpoint>(std::move(info), std::vector<TensorHandle>(),
                                                     Compute(), std::move(value))};
}

bool CanCast(DType from, DType to) {
  return (KindOf(from) == DTypeKind::kFloat && KindOf(to) == DTypeKind::kFloat) ||
         (IsInteger(from) && IsInteger(to));
}

TensorHandle Cast(TensorHandle values, DType dtype) {
  if (values.info().dtype == dtype) return values;
  TensorInfo info = values.info();
  info.dtype = dtype;
  return Computed(std::move(info), {values},
                  [values, dtype](const Box& box, std::span<std::byte> out) {
                    CKPT_ASSIGN_OR_RETURN(const Region region, Read(values, box));
                    const std::optional<int64_t> misfit = Convert(region, dtype, out);
                    if (!misfit) return absl::OkStatus();
                    return absl::OutOfRangeError(
                        fmt::format("{} holds {}, which does not fit {}", Quoted(values.info().key),
                                    region.Format(*misfit, Precision::kExact), DTypeName(dtype)));
                  });
}

TensorHandle Subtracted(TensorHandle a, TensorHandle b) {
  TensorInfo info = LayoutOf(DType::kFloat64, OverlapOf(a.info().shape, b.info().shape));
  std::vector<TensorHandle> inputs = {a, b};
  return Computed(std::move(info), std::move(inputs),
                  [a = std::move(a), b = std::move(b)](const Box& box, std::span<std::byte> out) {
                    CKPT_ASSIGN_OR_RETURN(const Region left, Read(a, box));
                    CKPT_ASSIGN_OR_RETURN(const Region right, Read(b, box));
                    std::vector<double> values(left.count);
                    std::vector<double> taken(right.count);
                    ToDoubles(left.dtype, left.numbers, values);
                    ToDoubles(right.dtype, right.numbers, taken);
                    std::ranges::transform(values, taken, values.begin(), std::minus<>());
                    std::ranges::copy(std::as_bytes(std::span(values)), out.begin());
                    return absl::OkStatus();
                  });
}

TensorHandle Resliced(TensorHandle values, const TensorInfo& layout) {
  if (values.info().slices == layout.slices) return values;
  TensorInfo info = values.info();
  info.slices = layout.slices;
  return Computed(std::move(info), {values}, [values](const Box& box, std::span<std::byte> out) {
    return ReadInto(values, box, out);
  });
}

TensorHandle Shifted(TensorHandle values, int64_t amount, int64_t except) {
  if (amount == 0) return values;
  return Computed(values.info(), {values},
                  [values, amount, except](const Box& box, std::span<std::byte> out) {
                    CKPT_ASSIGN_OR_RETURN(const Region region, Read(values, box));
                    for (int64_t i = 0; i < region.count; ++i) {
                      const absl::int128 value = ToInteger(DType::kInt64, region.NumberAt(i));
                      FromInteger(DType::kInt64, value == except ? value : value + amount,
                                  &out[i * sizeof(int64_t)]);
                    }
                    return absl::OkStatus();
                  });
}

TensorHandle Overlaid(TensorHandle background, TensorHandle values, std::vector<Box> boxes) {
  TensorInfo info = background.info();
  std::vector<TensorHandle> inputs = {background, values};
  return Computed(
      std::move(info), std::move(inputs),
      [background = std::move(background), values = std::move(values), boxes = std::move(boxes)](
          const Box& box, std::span<std::byte> out) {
        CKPT_RETURN_IF_ERROR(ReadInto(background, box, out));
        const int64_t width = WidthOf(background.info().dtype);
        for (const Box& covered : boxes) {
          const std::optional<Box> common = Intersect(covered, box);
          if (!common) continue;
          CKPT_ASSIGN_OR_RETURN(const Region region, Read(values, *common));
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

TensorHandle Rearranged(TensorHandle background, TensorHandle values, size_t axis,
                        std::shared_ptr<const Moves> moves) {
  TensorInfo info = background.info();
  std::vector<TensorHandle> inputs = {background, values};
  return Computed(std::move(info), std::move(inputs),
                  [background = std::move(background), values = std::move(values), axis,
                   moves = std::move(moves)](const Box& box, std::span<std::byte> out) {
                    CKPT_RETURN_IF_ERROR(ReadInto(background, box, out));
                    return axis == 0 ? MoveRows(values, *moves, box, out)
                                     : MoveColumns(values, axis, *moves, box, out);
                  });
}

}  // namespace ckptscope
