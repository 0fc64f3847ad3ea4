#pragma once

#include <vector>

#include "core/model/meaning.h"

namespace ckptscope {

// Rules for the names that PyTorch gives tensors, such as "layers.0.attn.weight". Several formats
// store such names.

// "layers/0/attn/weight". A dot that begins a part is left alone.
std::string PathOfDottedName(std::string_view name);

// One for each tensor, by its name and dtype alone.
std::vector<Meaning> MeaningsOfDottedNames(const Checkpoint& checkpoint);

}  // namespace ckptscope
