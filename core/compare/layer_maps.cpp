#include "core/compare/layer_maps.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

std::optional<double> RunFigureOf(const Trace& trace, RunFigure figure) {
  if (trace.non_finite > 0) return NAN;
  if (figure == RunFigure::kScale) return trace.scale();
  if (!trace.update || *trace.update == 0) return trace.update;
  return trace.norm_before > 0 ? *trace.update / trace.norm_before : 1;
}

}  // namespace

ChangeMap ChangeMap::Of(const Comparison& comparison, const NameTree& tree, NodeId scope) {
  ChangeMap map;
  std::vector<LayerLayout::Weight> weights;
  std::set<std::string_view> slots;
  for (NodeId node = scope; node < tree.node(scope).end; ++node) {
    const std::optional<TensorId> pair = tree.node(node).tensor;
    if (!pair || comparison.ItemOf(IndexOf(*pair)).role != Role::kWeight) continue;
    map.pairs.push_back(IndexOf(*pair));
    weights.push_back({tree.PathOf(node), tree.node(node).own.parameters});
    for (const size_t slot : comparison.SlotsOf(IndexOf(*pair)))
      slots.insert(LastPart(comparison.ItemOf(slot).path));
  }
  map.layout = LayerLayout::Of(std::move(weights));
  map.slots.assign(slots.begin(), slots.end());
  return map;
}

std::optional<size_t> ChangeMap::PairOf(const Comparison& comparison, size_t weight,
                                        std::string_view slot) const {
  if (slot.empty()) return pairs[weight];
  for (const size_t pair : comparison.SlotsOf(pairs[weight])) {
    if (LastPart(comparison.ItemOf(pair).path) == slot) return pair;
  }
  return std::nullopt;
}

std::vector<std::optional<double>> ChangeMap::Changes(const Comparison& comparison,
                                                      std::span<const PairOutcome> outcomes,
                                                      std::string_view slot) const {
  std::vector<std::optional<double>> changes(pairs.size());
  for (size_t weight = 0; weight < pairs.size(); ++weight) {
    if (const std::optional<size_t> pair = PairOf(comparison, weight, slot))
      changes[weight] = RelativeChangeOf(outcomes[*pair]);
  }
  return changes;
}

std::string ChangeMap::Describe(std::span<const std::optional<double>> changes) const {
  constexpr size_t kMostNamed = 3;
  std::vector<std::pair<double, size_t>> ranked;
  for (size_t i = 0; i < changes.size(); ++i) {
    const double change = changes[i].value_or(0);
    if (change != 0) ranked.emplace_back(std::isnan(change) ? -HUGE_VAL : -change, i);
  }
  const auto top = std::span(ranked).first(std::min(kMostNamed, ranked.size()));
  std::ranges::partial_sort(ranked, ranked.begin() + std::ssize(top));
  std::vector<std::string> names;
  for (const auto& [negated, i] : top) {
    names.push_back(
        fmt::format("{} ({})", Printable(layout.weights[i].path),
                    std::isinf(negated) ? "not finite" : fmt::format("{:.2g}", -negated)));
  }
  std::string text =
      names.empty() ? "" : fmt::format("Changed most: {}. ", JoinWords(names, "and"));
  const int64_t compared =
      std::ranges::count_if(changes, [](const auto& change) { return change.has_value(); });
  if (compared == 0) return "No weight could be compared.";
  const int64_t frozen = compared - std::ssize(ranked);
  if (frozen == compared) return fmt::format("None of the {} changed.", FormatCount(compared));
  return text + (frozen == 0 ? fmt::format("All {} changed.", FormatCount(compared))
                             : fmt::format("{} of {} did not change.", FormatCount(frozen),
                                           FormatCount(compared)));
}

std::optional<double> RelativeChangeOf(const PairOutcome& outcome) {
  if (!outcome.difference) return std::nullopt;
  const Difference& difference = *outcome.difference;
  if (difference.non_finite_changes > 0) return NAN;
  if (difference.squares_of_change == 0) return 0;
  return difference.IsFromZero() ? 1 : difference.RelativeL2();
}

LayerLayout LayoutOfSnapshot(const Snapshot& snapshot, std::string_view scope) {
  std::vector<LayerLayout::Weight> weights;
  for (const Trace& trace : snapshot.traces) {
    if (trace.role == Role::kWeight && IsInScope(trace.path, scope))
      weights.push_back({trace.path, trace.count});
  }
  return LayerLayout::Of(std::move(weights));
}

std::vector<std::optional<double>> FiguresIn(const Snapshot& snapshot, const LayerLayout& layout,
                                             RunFigure figure) {
  std::vector<std::optional<double>> figures(layout.weights.size());
  for (size_t i = 0; i < figures.size(); ++i) {
    if (const Trace* trace = snapshot.Find(layout.weights[i].path))
      figures[i] = RunFigureOf(*trace, figure);
  }
  return figures;
}

}  // namespace ckptscope
