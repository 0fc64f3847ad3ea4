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

// Applies the moves along `axis` whose destinations are in `box`, and writes the box to `out`.
// Moves whose sources are close together share a read.
absl::Status MoveItems(const TensorHandle& values, size_t axis, Moves moves, const Box& box,
                       std::span<std::byte> out);

// Applies a list of moves one box at a time. Thread-safe. Scattered rows would each cost a read, so
// the mover gathers a large batch of rows at once, and caches the batch until all of it is read.
class Mover {
 public:
  Mover(TensorHandle values, size_t axis, std::shared_ptr<const Moves> moves)
      : values_(std::move(values)), axis_(axis), moves_(std::move(moves)) {}

  absl::Status MoveInto(const Box& box, std::span<std::byte> out) const;

 private:
  struct Gathered {
    Region rows;                  // The moved rows, in destination order.
    std::vector<int32_t> places;  // For each row of the batch, its index in `rows`, or -1.
  };
  struct Batch {
    std::shared_ptr<const Gathered> gathered;
    int64_t served = 0;  // How many elements have been read.
  };

  absl::Status MoveRowsOfOneBatch(const Box& box, Extent batch, std::span<std::byte> out) const;
  absl::StatusOr<std::shared_ptr<const Gathered>> Gather(Extent batch) const;
  // Returns null if reading the box directly is cheaper.
  absl::StatusOr<std::shared_ptr<const Gathered>> GatheredFor(const Box& box, Extent batch) const;

  TensorHandle values_;
  size_t axis_;
  std::shared_ptr<const Moves> moves_;
  mutable std::mutex mutex_;
  mutable std::map<int64_t, Batch> batches_;  // Keyed by each batch's first row.
};

}  // namespace ckptscope
