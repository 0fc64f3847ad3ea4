#pragma once

#include <vector>

#include "core/formats/tensorflow/graph/graph.h"
#include "core/model/meaning.h"

namespace ckptscope {

// Returns a Meaning for each tensor. `graph` may be null. An unreadable object graph is reported in
// `problems`.
std::vector<Meaning> InferMeanings(const Checkpoint& checkpoint, const Graph* graph,
                                   std::vector<absl::Status>& problems);

}  // namespace ckptscope
