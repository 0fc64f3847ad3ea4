#include "core/edit/computed/mover.h"

#include <algorithm>
#include <cstring>

#include "core/analysis/rows/gather.h"
#include "core/base/large_arrays.h"
#include "core/base/status.h"
#include "core/tensor/computation.h"

namespace ckptscope {
namespace {

Moves MovesInto(const Moves& moves, Extent extent) {
  Moves parts;
  ForEachMoveInto(moves, extent, [&](const Move& part) { parts.push_back(part); });
  return parts;
}

std::vector<int64_t> OriginsOfRows(const Moves& moves, Extent rows) {
  std::vector<int64_t> origins;
  ReserveLarge(origins, rows.length);
  ForEachMoveInto(moves, rows, [&](const Move& move) {
    for (int64_t i = 0; i < move.length; ++i) origins.push_back(move.from + i);
  });
  return origins;
}

}  // namespace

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

absl::Status Mover::MoveInto(const Box& box, std::span<std::byte> out) const {
  if (axis_ != 0 || moves_->empty())
    return MoveItems(values_, axis_, MovesInto(*moves_, box[axis_]), box, out);
  const int64_t batch_rows = std::min<int64_t>(RowsInBatch(values_.info()), INT32_MAX);
  const int64_t row_bytes = std::ssize(out) / box[0].length;
  const int64_t last_end = moves_->back().to + moves_->back().length;
  for (int64_t row = box[0].start; row < std::min(box[0].end(), last_end);) {
    const int64_t first = row / batch_rows * batch_rows;
    const Extent batch{first, std::min(batch_rows, last_end - first)};
    Box part = box;
    part[0] = {row, std::min(box[0].end(), batch.end()) - row};
    CKPT_RETURN_IF_ERROR(MoveRowsOfOneBatch(
        part, batch, out.subspan((row - box[0].start) * row_bytes, part[0].length * row_bytes)));
    row = part[0].end();
  }
  return absl::OkStatus();
}

absl::Status Mover::MoveRowsOfOneBatch(const Box& box, Extent batch,
                                       std::span<std::byte> out) const {
  CKPT_ASSIGN_OR_RETURN(const std::shared_ptr<const Gathered> gathered, GatheredFor(box, batch));
  if (!gathered) return MoveItems(values_, 0, MovesInto(*moves_, box[0]), box, out);
  const int64_t row_bytes = std::ssize(out) / box[0].length;
  for (int64_t row = 0; row < box[0].length; ++row) {
    if (const int64_t place = gathered->places[box[0].start + row - batch.start]; place >= 0)
      std::memcpy(&out[row * row_bytes], &gathered->rows.numbers[place * row_bytes], row_bytes);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Mover::Gathered>> Mover::Gather(Extent batch) const {
  auto gathered = std::make_shared<Gathered>();
  CKPT_ASSIGN_OR_RETURN(gathered->rows, GatherRows(values_, OriginsOfRows(*moves_, batch)));
  gathered->places = LargeVector<int32_t>(batch.length, -1);
  int32_t place = 0;
  ForEachMoveInto(*moves_, batch, [&](const Move& move) {
    for (int64_t i = 0; i < move.length; ++i) gathered->places[move.to + i - batch.start] = place++;
  });
  return gathered;
}

absl::StatusOr<std::shared_ptr<const Mover::Gathered>> Mover::GatheredFor(const Box& box,
                                                                          Extent batch) const {
  // A read of fewer rows is a preview, or has rows so wide that one read per row is cheap.
  constexpr int64_t kFewestRows = 512;
  constexpr size_t kMostBatches = 3;
  const Shape& shape = values_.info().shape;
  const bool has_whole_rows = box == RowsBox(shape, box[0]);

  const std::scoped_lock lock(mutex_);
  Batch& own = batches_[batch.start];
  if (!own.gathered && has_whole_rows && box[0].length >= kFewestRows &&
      AreScattered(values_.info(), OriginsOfRows(*moves_, box[0]))) {
    CKPT_ASSIGN_OR_RETURN(own.gathered, Gather(batch));
  }
  std::shared_ptr<const Gathered> gathered = has_whole_rows ? own.gathered : nullptr;
  own.served += ElementCount(box);
  if (own.served >= ElementCount(RowsBox(shape, batch))) batches_.erase(batch.start);
  // Cancelled reads leave their batches behind, so limit the number of batches.
  if (batches_.size() > kMostBatches)
    batches_.erase(batches_.begin()->first != batch.start ? batches_.begin()
                                                          : std::prev(batches_.end()));
  return gathered;
}

}  // namespace ckptscope
