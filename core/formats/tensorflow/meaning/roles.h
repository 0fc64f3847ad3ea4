#pragma once

#include <vector>

#include "core/formats/tensorflow/graph/graph.h"
#include "core/model/meaning.h"

namespace ckptscope {

// One for each tensor. `graph` may be null. An object graph that cannot be read adds to `problems`.
std::vector<Meaning> InferMeanings(const Checkpoint& checkpoint, const Graph* graph,
                                   std::vector<absl::Status>& problems);

}  // namespace ckptscope
