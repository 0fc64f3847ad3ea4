#pragma once

#include <span>
#include <vector>

#include "core/model/description.h"

namespace ckptscope {

// Finds the tensors outside keyed tables that make one variable together.
std::vector<TensorGroup> FindGroups(const Checkpoint& checkpoint,
                                    std::span<const Meaning> meanings);

}  // namespace ckptscope
