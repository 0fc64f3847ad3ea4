#pragma once

#include <vector>

#include "core/variables/meaning.h"

namespace ckptscope {

// Adds the names, slots and flags that a TF2 checkpoint's object graph gives, if it has one.
absl::Status ApplyObjectGraph(const Checkpoint& checkpoint, const Graph* graph,
                              std::vector<Meaning>& meanings);

}  // namespace ckptscope
