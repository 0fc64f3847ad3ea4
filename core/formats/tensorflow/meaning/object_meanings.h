#pragma once

#include <vector>

#include "core/formats/tensorflow/graph/graph.h"
#include "core/model/meaning.h"

namespace ckptscope {

namespace wire {
class ObjectGraph_Object;  // NOLINT(readability-identifier-naming): as protobuf names it.
}

// Whether it is an optimizer of Keras 2.11 or later, even one whose counter has been dropped.
bool KeepsSlotsInLists(const wire::ObjectGraph_Object& object);

// Adds the names, slots and flags that a TF2 checkpoint's object graph gives, if it has one.
absl::Status ApplyObjectGraph(const Checkpoint& checkpoint, const Graph* graph,
                              std::vector<Meaning>& meanings);

// For each tensor, the first few other paths by which its object graph leads to it.
std::vector<std::vector<std::string>> OtherPathsOf(const Checkpoint& checkpoint);

}  // namespace ckptscope
