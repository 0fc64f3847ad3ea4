#include "core/compare/ranking.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/compare/layer_maps.h"

namespace ckptscope {

std::vector<NodeId> RankDifferences(const Comparison& comparison, const NameTree& tree,
                                    NodeId scope, std::span<const PairOutcome> outcomes,
                                    std::optional<double> tolerance) {
  std::vector<std::tuple<bool, double, NodeId>> ranked;
  for (NodeId node = scope; node < tree.node(scope).end; ++node) {
    const std::optional<TensorId> id = tree.node(node).tensor;
    if (!id) continue;
    const size_t pair = IndexOf(*id);
    if (outcomes[pair].Passes(tolerance)) continue;
    const double change = RelativeChangeOf(outcomes[pair]).value_or(NAN);
    ranked.emplace_back(comparison.ItemOf(pair).role != Role::kWeight,
                        std::isnan(change) ? -HUGE_VAL : -change, node);
  }
  std::ranges::sort(ranked);
  std::vector<NodeId> nodes;
  nodes.reserve(ranked.size());
  for (const auto& [is_other, negated, node] : ranked) nodes.push_back(node);
  return nodes;
}

}  // namespace ckptscope
