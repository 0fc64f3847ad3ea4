#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/tensor/checkpoint.h"

namespace ckptscope {

// One tensor made of parts that have the same dtype and agree on all axes but the first.
struct Join {
  std::string key;
  std::vector<TensorId> parts;
  // If true, the parts are concatenated along axis 0. If false, they have the same shape and cover
  // different slices of it.
  bool is_stacked = false;
};

// A view of `base` that copies no values. `joins` must be sorted by key.
std::shared_ptr<const Checkpoint> JoinTensors(std::shared_ptr<const Checkpoint> base,
                                              const std::vector<Join>& joins);

}  // namespace ckptscope
