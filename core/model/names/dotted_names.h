#pragma once

#include <vector>

#include "core/model/description.h"
#include "core/model/meaning.h"

namespace ckptscope {

// Rules for the names that PyTorch gives tensors, such as "layers.0.attn.weight". Several formats
// store such names.

// "layers/0/attn/weight". A dot that begins a part is left alone.
std::string PathOfDottedName(std::string_view name);

// Goes by the names, the dtypes and the optimizers among the checkpoint's values.
Description DescribeDottedNames(const Checkpoint& checkpoint);

}  // namespace ckptscope
