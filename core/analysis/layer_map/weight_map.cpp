#include "core/analysis/layer_map/weight_map.h"

#include "core/analysis/adam.h"

namespace ckptscope {

WeightMap WeightMap::Of(const Model& model, const VariableView* view, const NameTree& tree,
                        NodeId scope) {
  const auto tensor_of = [&](VariableId variable) {
    return view != nullptr ? view->TensorOf(variable) : model.variable(variable).tensors.front();
  };
  WeightMap map;
  std::vector<LayerLayout::Weight> weights;
  for (NodeId node = scope; node < tree.node(scope).end; ++node) {
    const std::optional<TensorId> tensor = tree.node(node).tensor;
    if (!tensor) continue;
    const VariableId variable =
        view != nullptr ? view->VariableAt(*tensor) : model.VariableOf(*tensor);
    const Meaning& meaning = view != nullptr ? model.meaning(variable) : model.meaning(*tensor);
    if (meaning.role != Role::kWeight) continue;
    Entry& entry = map.entries.emplace_back(Entry{node, variable, *tensor});
    if (const std::optional<AdamSlots> slots = FindAdamSlots(model, variable)) {
      entry.m = tensor_of(slots->m);
      entry.v = tensor_of(slots->v);
    }
    weights.push_back({tree.PathOf(node), tree.node(node).own.parameters});
  }
  map.layout = LayerLayout::Of(std::move(weights));
  return map;
}

}  // namespace ckptscope
