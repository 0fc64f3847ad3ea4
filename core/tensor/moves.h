#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/tensor/shape.h"

namespace ckptscope {

// Copies `length` consecutive positions.
struct Move {
  int64_t to = 0;
  int64_t from = 0;
  int64_t length = 0;
};
// Sorted by `to`.
using Moves = std::vector<Move>;
// Appends `move`, or extends the last move if the two are contiguous.
void AddMove(Moves& moves, Move move);
// Visits the parts of `moves` whose destinations are in `extent`.
void ForEachMoveInto(const Moves& moves, Extent extent, auto visit) {
  auto move = std::ranges::partition_point(
      moves, [&](const Move& each) { return each.to + each.length <= extent.start; });
  for (; move != moves.end() && move->to < extent.end(); ++move) {
    const int64_t to = std::max(move->to, extent.start);
    const int64_t end = std::min(move->to + move->length, extent.end());
    visit(Move{to, move->from + to - move->to, end - to});
  }
}

}  // namespace ckptscope
