#pragma once

#include <string>
#include <vector>

#include "core/formats/pytorch/pickle.h"

namespace ckptscope {

struct Pickled {
  std::string bytes;
  std::vector<Pickle::Id> persistent;  // The persistent ids that it holds, in order.
};

// Spells all that the root leads to. It uses an opcode that weights_only=True refuses only for a
// node that was read from one.
absl::StatusOr<Pickled> WritePickle(const Pickle& pickle);

}  // namespace ckptscope
