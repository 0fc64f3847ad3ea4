#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/tensor/checkpoint.h"

namespace ckptscope {

// One tensor made of others, which share a dtype and all axes but the first.
struct Join {
  std::string key;
  std::vector<TensorId> parts;
  // Whether the parts follow each other down axis 0. If not, they have one shape and cover
  // different slices of it.
  bool is_stacked = false;
};

// A view of `base` that copies no values. `joins` must be sorted by key.
std::shared_ptr<const Checkpoint> JoinTensors(std::shared_ptr<const Checkpoint> base,
                                              const std::vector<Join>& joins);

}  // namespace ckptscope
