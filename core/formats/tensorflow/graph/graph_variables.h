#pragma once

#include <graph.pb.h>

#include "core/formats/tensorflow/graph/graph.h"

namespace ckptscope {

// Turns what `meta` says about nodes into what `graph` says about keys.
void CollectVariables(const wire::MetaGraph& meta, Graph& graph);

DType DTypeOf(wire::GraphType type);
std::optional<Shape> ShapeOf(const wire::GraphShape& shape);

}  // namespace ckptscope
