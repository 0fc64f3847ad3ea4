#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/tensor/assembled.h"
#include "core/tensor/moves.h"
#include "core/tensor/region.h"

namespace ckptscope {

// Carries out moves along `axis` that land in `box`, which `out` holds. Those that start close
// together share a read.
absl::Status MoveItems(const TensorHandle& values, size_t axis, Moves moves, const Box& box,
                       std::span<std::byte> out);

// Carries out one list of moves, a box at a time and from several threads. Rows that come from all
// over `values` would each cost a read, so it gathers a long batch of them at once, and keeps that
// until all of it has been asked for.
class Mover {
 public:
  Mover(TensorHandle values, size_t axis, std::shared_ptr<const Moves> moves)
      : values_(std::move(values)), axis_(axis), moves_(std::move(moves)) {}

  absl::Status MoveInto(const Box& box, std::span<std::byte> out) const;

 private:
  struct Gathered {
    Region rows;                  // Those that move, in the order in which they land.
    std::vector<int32_t> places;  // For each row of the batch: its place among them, or -1.
  };
  struct Batch {
    std::shared_ptr<const Gathered> gathered;
    int64_t served = 0;  // Elements.
  };

  absl::Status MoveRowsOfOneBatch(const Box& box, Extent batch, std::span<std::byte> out) const;
  absl::StatusOr<std::shared_ptr<const Gathered>> Gather(Extent batch) const;
  // Null if the box is better read by itself.
  absl::StatusOr<std::shared_ptr<const Gathered>> GatheredFor(const Box& box, Extent batch) const;

  TensorHandle values_;
  size_t axis_;
  std::shared_ptr<const Moves> moves_;
  mutable std::mutex mutex_;
  mutable std::map<int64_t, Batch> batches_;  // By their first rows.
};

}  // namespace ckptscope
