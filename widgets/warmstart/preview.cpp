#include "widgets/warmstart/preview.h"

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
    if (takers[*load.origin] == nullptr || load.is_selected) takers[*load.origin] = &load;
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

}  // namespace

Outline::Outline(SidePtr opened) : Branches(treeOf(*opened)), side(std::move(opened)) {}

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
  for (size_t i = 0; i < sources.size(); ++i)
    preview.sources.push_back(sourceTree(mapping, i, sources[i]));
  preview.shares = SharesOf(mapping);
  return std::make_shared<const Preview>(std::move(preview));
}

}  // namespace ckptscope::ui
