#include "core/tensor/layout.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/tensor/computation.h"

namespace ckptscope {
namespace {

Shape PermutedShape(const Shape& shape, const Shape& axes) {
  Shape permuted;
  for (const int64_t axis : axes) permuted.push_back(shape[axis]);
  return permuted;
}

template <size_t Width>
void GatherLine(const std::byte* from, int64_t stride, int64_t count, std::byte* out) {
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(out + (i * Width), from + (i * stride * Width), Width);
}

auto LineGathererFor(int width) {
  switch (width) {
    case 1:
      return GatherLine<1>;
    case 2:
      return GatherLine<2>;
    case 4:
      return GatherLine<4>;
    case 8:
      return GatherLine<8>;
    default:
      return GatherLine<16>;
  }
}

absl::Status ReadPermuted(const TensorHandle& values, const Shape& axes, const Box& box,
                          std::span<std::byte> out) {
  const size_t rank = box.size();
  Box stored = box;
  for (size_t axis = 0; axis < rank; ++axis) stored[axes[axis]] = box[axis];
  CKPT_ASSIGN_OR_RETURN(const Region region, ReadBox(values, stored));
  Shape strides(rank, 1);
  for (size_t axis = rank - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * stored[axis].length;
  strides = PermutedShape(strides, axes);

  const int width = WidthOf(region.dtype);
  const auto gather = LineGathererFor(width);
  Index index(rank, 0);
  for (int64_t done = 0, from = 0; done < region.count; done += box.back().length) {
    gather(region.NumberAt(from), strides.back(), box.back().length, &out[done * width]);
    for (size_t axis = rank - 1; axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < box[axis].length) break;
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return absl::OkStatus();
}

TensorHandle Permuted(const TensorHandle& values, const Shape& axes) {
  if (std::ranges::is_sorted(axes)) return values;
  return Computed(LayoutOf(values.info().dtype, PermutedShape(values.info().shape, axes)),
                  {&values, 1}, [values, axes](const Box& box, std::span<std::byte> out) {
                    return ReadPermuted(values, axes, box, out);
                  });
}

// Reads the boxes one after another into `out`, and leaves `out` at what is still to fill.
absl::Status ReadNext(const TensorHandle& values, std::span<const Box> boxes,
                      std::span<std::byte>& out) {
  for (const Box& box : boxes) {
    const int64_t size = ElementCount(box) * WidthOf(values.info().dtype);
    CKPT_RETURN_IF_ERROR(ReadInto(values, box, out.first(size)));
    out = out.subspan(size);
  }
  return absl::OkStatus();
}

int64_t RowInRuns(const Shape& runs, int64_t row) {
  size_t run = 0;
  for (; row >= runs[run + 1]; run += 2) row -= runs[run + 1];
  return runs[run] + row;
}

}  // namespace

Shape ShapeAfter(Shape shape, std::span<const LayoutStep> steps) {
  for (const auto& [kind, numbers] : steps) {
    if (kind == LayoutStep::Kind::kPermute) shape = PermutedShape(shape, numbers);
    if (kind == LayoutStep::Kind::kReshape) shape = numbers;
    if (kind != LayoutStep::Kind::kRows) continue;
    shape[0] = 0;
    for (size_t run = 0; run < numbers.size(); run += 2) shape[0] += numbers[run + 1];
  }
  return shape;
}

TensorHandle LaidOut(TensorHandle values, std::span<const LayoutStep> steps) {
  for (const LayoutStep& step : steps) {
    if (step.kind == LayoutStep::Kind::kPermute) values = Permuted(values, step.numbers);
    if (step.kind == LayoutStep::Kind::kReshape) values = Reshaped(values, step.numbers);
    if (step.kind != LayoutStep::Kind::kRows) continue;
    values = WithRowsFrom(values, ShapeAfter(values.info().shape, {&step, 1}).front(),
                          [runs = step.numbers](int64_t row) { return RowInRuns(runs, row); });
  }
  return values;
}

TensorHandle Reshaped(const TensorHandle& values, const Shape& shape) {
  if (shape == values.info().shape) return values;
  TensorInfo layout = LayoutOf(values.info().dtype, shape);
  layout.key = values.info().key;
  return Computed(
      std::move(layout), {&values, 1},
      [values, whole = WholeBox(shape)](const Box& box, std::span<std::byte> out) {
        std::vector<Extent> runs;
        ForEachLine(box, whole, [&](int64_t /*in_box*/, int64_t position, int64_t length) {
          if (runs.empty() || runs.back().end() != position) runs.push_back({position, 0});
          runs.back().length += length;
        });
        for (const Extent& run : runs)
          CKPT_RETURN_IF_ERROR(ReadNext(values, BoxesOfRun(values.info().shape, run), out));
        return absl::OkStatus();
      });
}

TensorHandle Transposed(const TensorHandle& values) {
  Shape axes;
  for (int64_t axis = std::ssize(values.info().shape); axis-- > 0;) axes.push_back(axis);
  return Permuted(values, axes);
}

TensorHandle WithRowsFrom(const TensorHandle& values, int64_t rows,
                          std::function<int64_t(int64_t)> source_of) {
  Shape shape = values.info().shape;
  shape[0] = rows;
  return Computed(
      LayoutOf(values.info().dtype, shape), {&values, 1},
      [values, source_of = std::move(source_of)](const Box& box, std::span<std::byte> out) {
        std::vector<Box> runs;
        for (int64_t row = box[0].start; row < box[0].end(); ++row) {
          const int64_t source = source_of(row);
          if (runs.empty() || runs.back()[0].end() != source)
            runs.emplace_back(box)[0] = {source, 0};
          ++runs.back()[0].length;
        }
        return ReadNext(values, runs, out);
      });
}

}  // namespace ckptscope
