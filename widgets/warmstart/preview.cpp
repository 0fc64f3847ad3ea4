#include "widgets/warmstart/preview.h"

#include "core/base/numbers.h"

namespace ckptscope::ui {
namespace {

NameTree treeOf(const Side& side) {
  std::vector<NameTree::Entry> entries;
  entries.reserve(side.size());
  for (const Item& item : side.items())
    entries.push_back({item.path, TensorAt(entries.size()), {}});
  return NameTree(entries);
}

Tally tallyOf(const Item& item, bool isSelected, bool isInConflict, bool canTick) {
  const bool isTickable = canTick && !IsOptimizerOrStep(item);
  return {.loaded = isSelected && !isInConflict ? 1 : 0,
          .fresh = isSelected ? 0 : 1,
          .conflicts = isInConflict ? 1 : 0,
          .tickable = isTickable ? 1 : 0,
          .ticked = isTickable && isSelected ? 1 : 0,
          .hasModelState = isTickable && item.IsModelState()};
}

// A scope's check box reflects its weights, or its other members if it has no weights. Ticking a
// scope selects by the same rule.
void addTicks(Tally& scope, const Tally& member) {
  if (member.hasModelState && !std::exchange(scope.hasModelState, true))
    scope.tickable = scope.ticked = 0;
  if (member.hasModelState != scope.hasModelState) return;
  scope.tickable += member.tickable;
  scope.ticked += member.ticked;
}

Preview::Tree talliedTree(const OutlinePtr& outline, absl::FunctionRef<Tally(size_t)> ofItem) {
  const NameTree& tree = outline->tree;
  std::vector<Tally> tallies(tree.size());
  for (size_t item = 0; item < outline->side->size(); ++item)
    tallies[outline->nodeOf(item)] = ofItem(item);
  for (NodeId node = tree.size() - 1; node != NameTree::kRoot; --node) {
    const Tally& member = tallies[node];
    Tally& scope = tallies[tree.node(node).parent];
    scope.conflicts += member.conflicts;
    if (const auto item = outline->itemOf(node); item && (*outline->side)[*item].weight) continue;
    scope.loaded += member.loaded;
    scope.fresh += member.fresh;
    addTicks(scope, member);
  }
  return {outline, std::move(tallies)};
}

Preview::Tree sourceTree(const Mapping& mapping, size_t source, const OutlinePtr& outline) {
  std::vector<const Load*> takers(outline->side->size());
  for (const Load& load : mapping.loads) {
    if (!load.origin || load.source != source) continue;
    for (const size_t origin : load.Origins()) {
      if (takers[origin] == nullptr || load.is_selected) takers[origin] = &load;
    }
  }
  // A variable that currently loads from another source can be ticked in this source instead.
  const auto hasSameNameInTarget = [&](size_t item) {
    return mapping.target().FindPath((*outline->side)[item].path).has_value();
  };
  return talliedTree(outline, [&](size_t item) {
    const Load* taker = takers[item];
    return tallyOf(
        (*outline->side)[item], taker != nullptr && taker->is_selected,
        taker != nullptr && taker->conflict != Conflict::kNone,
        taker != nullptr || (mapping.inputs.sources.size() > 1 && hasSameNameInTarget(item)));
  });
}

std::vector<Link> linksOf(const Mapping& mapping, size_t source, const Outline& from,
                          const Outline& to) {
  std::vector<Link> links;
  for (const size_t item : to.modelItems) {
    const Load& load = mapping.loads[item];
    const LoadState state = stateOfLoad(load);
    if (!load.origin && state == LoadState::Conflict)
      links.push_back({NameTree::kRoot, to.nodeOf(item), state});
    if (load.source != source) continue;
    for (const size_t origin : load.Origins())
      links.push_back({from.nodeOf(origin), to.nodeOf(item), state});
  }
  return links;
}

void countParameters(Preview& preview) {
  const Mapping& mapping = preview.mapping;
  for (const size_t item : preview.target.outline->modelItems) {
    const Load& load = mapping.loads[item];
    const int64_t all = ElementCount(mapping.target()[item].shape);
    const int64_t own = load.IsLoaded() ? std::min(all, mapping.LoadedElements(item)) : all;
    for (const auto& [state, count] :
         {std::pair(stateOfLoad(load), own), {LoadState::Fresh, all - own}}) {
      int64_t& sum = preview.parameters.at(static_cast<size_t>(state));
      sum = SaturatingAdd(sum, count);
    }
  }
}

}  // namespace

Outline::Outline(SidePtr opened) : Branches(treeOf(*opened)), side(std::move(opened)) {
  std::vector<LayerLayout::Weight> weights;
  for (size_t i = 0; i < side->size(); ++i) {
    if (!(*side)[i].IsModelState()) continue;
    modelItems.push_back(i);
    weights.push_back({(*side)[i].path, ElementCount((*side)[i].shape)});
  }
  layout = LayerLayout::Of(std::move(weights));
}

std::vector<std::string> Outline::scopesCovering(const std::vector<size_t>& items) const {
  std::vector<int> chosen(tree.size());
  std::vector<int> all(tree.size());
  for (const size_t item : items) chosen[nodeOf(item)] = 1;
  for (const size_t item : modelItems) all[nodeOf(item)] = 1;
  for (NodeId node = tree.size() - 1; node != NameTree::kRoot; --node) {
    chosen[tree.node(node).parent] += chosen[node];
    all[tree.node(node).parent] += all[node];
  }
  std::vector<std::string> scopes;
  for (NodeId node = NameTree::kRoot; node < tree.size();) {
    const bool isWhole = chosen[node] > 0 && chosen[node] == all[node];
    if (isWhole) scopes.push_back(tree.PathOf(node));
    node = isWhole || chosen[node] == 0 ? tree.node(node).end : node + 1;
  }
  return scopes;
}

absl::StatusOr<PreviewPtr> Preview::make(Plan plan, const std::vector<OutlinePtr>& sources,
                                         const OutlinePtr& target, VocabularyCache& vocabularies,
                                         const Work& work) {
  Inputs inputs{.named_target = target ? target->side : nullptr};
  for (const OutlinePtr& source : sources) inputs.sources.push_back(source->side);
  Preview preview;
  CKPT_ASSIGN_OR_RETURN(preview.mapping,
                        Resolve(std::move(plan), std::move(inputs), vocabularies, work));
  const Mapping& mapping = preview.mapping;
  CKPT_ASSIGN_OR_RETURN(preview.notices, NoticesOf(mapping, work));
  preview.target = talliedTree(target ? target : sources.front(), [&](size_t item) {
    const Load& load = mapping.loads[item];
    return tallyOf(mapping.target()[item], load.is_selected, load.conflict != Conflict::kNone,
                   true);
  });
  for (size_t i = 0; i < sources.size(); ++i) {
    Tree& tree = preview.sources.emplace_back(sourceTree(mapping, i, sources[i]));
    tree.links = linksOf(mapping, i, *sources[i], *preview.target.outline);
    if (target) tree.blockMappings = BlockMappingsOf(sources[i]->layout, target->layout);
  }
  countParameters(preview);
  preview.shares = SharesOf(mapping);
  return std::make_shared<const Preview>(std::move(preview));
}

}  // namespace ckptscope::ui
