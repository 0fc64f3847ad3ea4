#pragma once

#include <graph.pb.h>

#include "core/formats/tensorflow/graph/graph.h"

namespace ckptscope {

// Fills in the variables of `graph`, by checkpoint key, from the nodes of `meta`.
void CollectVariables(const wire::MetaGraph& meta, Graph& graph);

DType DTypeOf(wire::GraphType type);
std::optional<Shape> ShapeOf(const wire::GraphShape& shape);

}  // namespace ckptscope
