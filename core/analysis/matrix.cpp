#include "core/analysis/matrix.h"

#include <algorithm>

#include "core/base/numbers.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

constexpr int64_t kTileElements = 64 << 10;

Shape LeadingAxes(const Shape& shape) {
  return shape.empty() ? shape : Shape(shape.begin(), shape.end() - 1);
}

// The tile's values are valid until this thread reads another tile.
absl::StatusOr<MatrixTile> ReadTile(const Checkpoint& checkpoint, TensorId tensor,
                                    const MatrixWindow& window) {
  thread_local std::vector<double> buffer(kTileElements);
  const TensorInfo& info = checkpoint.tensor(tensor);
  MatrixTile tile{.window = window};
  size_t filled = 0;
  for (Box& box : BoxesOfRun(LeadingAxes(info.shape), window.rows)) {
    if (!info.shape.empty()) box.push_back(window.columns);
    CKPT_ASSIGN_OR_RETURN(const Region region, ReadRegion(checkpoint, tensor, box));
    ToDoubles(info.dtype, region.numbers, std::span(buffer).subspan(filled));
    tile.gaps.insert(tile.gaps.end(), region.gaps.begin(), region.gaps.end());
    filled += region.count;
  }
  tile.values = std::span(buffer).first(filled);
  return tile;
}

}  // namespace

MatrixWindow WholeMatrix(const Shape& shape) {
  return {.rows = {0, ElementCount(LeadingAxes(shape))},
          .columns = {0, shape.empty() ? 1 : shape.back()}};
}

Index IndexOfCell(const Shape& shape, int64_t row, int64_t column) {
  return IndexAt(shape, (row * WholeMatrix(shape).columns.length) + column);
}

absl::Status ScanMatrix(const Checkpoint& checkpoint, TensorId tensor, const MatrixWindow& window,
                        MatrixAxis order, const Work& work,
                        absl::FunctionRef<MergeStep(const MatrixTile&)> body) {
  const TensorInfo& info = checkpoint.tensor(tensor);
  const MatrixWindow whole = WholeMatrix(info.shape);
  if (!IsNumeric(info.dtype) ||
      !FitsIn({window.rows, window.columns}, {whole.rows.length, whole.columns.length})) {
    return absl::InvalidArgumentError("the window is not within a numeric tensor");
  }
  if (window.rows.length == 0 || window.columns.length == 0) return absl::OkStatus();

  const auto columns =
      Division::OfSize(window.columns, std::min(window.columns.length, kTileElements));
  const auto rows = Division::OfSize(window.rows, kTileElements / columns.part_size());
  work.Expect(window.rows.length * window.columns.length);
  return ParallelReduce(
      rows.count() * columns.count(), [&](size_t item) -> absl::StatusOr<MergeStep> {
        CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
        const auto number = static_cast<int64_t>(item);
        const MatrixWindow part = order == MatrixAxis::kRows
                                      ? MatrixWindow{rows.Part(number / columns.count()),
                                                     columns.Part(number % columns.count())}
                                      : MatrixWindow{rows.Part(number % rows.count()),
                                                     columns.Part(number / rows.count())};
        CKPT_ASSIGN_OR_RETURN(const MatrixTile tile, ReadTile(checkpoint, tensor, part));
        work.Advance(std::ssize(tile.values));
        return body(tile);
      });
}

Division Division::IntoAtMost(Extent whole, int64_t parts) {
  return {whole, std::max<int64_t>(1, CeilDivide(whole.length, std::max<int64_t>(1, parts)))};
}

int64_t Division::count() const { return CeilDivide(whole_.length, part_size_); }

Extent Division::Part(int64_t number) const {
  const int64_t start = whole_.start + (number * part_size_);
  return {start, std::min(part_size_, whole_.end() - start)};
}

}  // namespace ckptscope
