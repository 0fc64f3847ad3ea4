#include "core/tensor/moves.h"

namespace ckptscope {

void AddMove(Moves& moves, Move move) {
  Move* last = moves.empty() ? nullptr : &moves.back();
  if (last != nullptr && last->to + last->length == move.to &&
      last->from + last->length == move.from) {
    last->length += move.length;
  } else {
    moves.push_back(move);
  }
}

}  // namespace ckptscope
