#pragma once

#include "core/model/description.h"

namespace ckptscope {

// Gives the tensors of the architectures that we know their Hugging Face names.
Description DescribeGguf(const Checkpoint& checkpoint);

}  // namespace ckptscope
