#pragma once

#include <vector>

#include "core/formats/tensorflow/graph/graph.h"
#include "core/model/meaning.h"

namespace ckptscope {

namespace wire {
class ObjectGraph_Object;  // NOLINT(readability-identifier-naming): as protobuf names it.
}

// Whether the object is an optimizer of Keras 2.11 or later, even if its counter was dropped.
bool KeepsSlotsInLists(const wire::ObjectGraph_Object& object);

// Adds the names, slots and flags from a TF2 checkpoint's object graph, if there is one.
absl::Status ApplyObjectGraph(const Checkpoint& checkpoint, const Graph* graph,
                              std::vector<Meaning>& meanings);

// For each tensor, the first few other paths that lead to it in the object graph.
std::vector<std::vector<std::string>> OtherPathsOf(const Checkpoint& checkpoint);

}  // namespace ckptscope
