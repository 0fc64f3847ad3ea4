#pragma once

#include <span>
#include <vector>

#include "core/model/description.h"

namespace ckptscope {

// Finds the groups of tensors, outside keyed tables, that together make one variable.
std::vector<TensorGroup> FindGroups(const Checkpoint& checkpoint,
                                    std::span<const Meaning> meanings);

}  // namespace ckptscope
