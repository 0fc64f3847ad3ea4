#pragma once

#include "core/formats/tensorflow/graph/graph.h"
#include "core/model/model.h"

namespace ckptscope {

// The graph that describes a model. An edit updates the graph to match the keys.
struct GraphData : FormatData {
  std::optional<Graph> graph;
};

Description DescribeTensorFlow(const Save& save, const Checkpoint& checkpoint,
                               const std::shared_ptr<const FormatData>& edited);

// `model` must be in the TensorFlow format.
const std::optional<Graph>& GraphOf(const Model& model);

}  // namespace ckptscope
