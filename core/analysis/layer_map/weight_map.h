#pragma once

#include <optional>
#include <vector>

#include "core/analysis/layer_map/layer_layout.h"
#include "core/model/model.h"
#include "core/model/names/name_tree.h"
#include "core/model/variable_view.h"

namespace ckptscope {

// The layer map of one checkpoint, or of a scope in it.
struct WeightMap {
  // The tensors are those of the tree.
  struct Entry {
    NodeId node = NameTree::kRoot;
    VariableId variable{};
    TensorId values{};
    std::optional<TensorId> m;
    std::optional<TensorId> v;
  };

  LayerLayout layout;
  std::vector<Entry> entries;  // One for each weight of the layout.

  // `view` is what `tree` was made from, or null if it shows the stored keys.
  static WeightMap Of(const Model& model, const VariableView* view, const NameTree& tree,
                      NodeId scope);
};

}  // namespace ckptscope
