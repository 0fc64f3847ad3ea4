#pragma once

#include "core/model/description.h"

namespace ckptscope {

// Finds the dicts that have "state" and "param_groups", gives their tensors their roles, and ties
// the slots to their parameters. `description` must have a meaning for each tensor.
void DescribeTorchOptimizers(const Checkpoint& checkpoint, Description& description);

}  // namespace ckptscope
