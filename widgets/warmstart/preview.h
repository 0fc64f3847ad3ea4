#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/warmstart/block_links.h"
#include "core/warmstart/notices/notices.h"
#include "core/warmstart/shares.h"
#include "widgets/tree/branch_model.h"
#include "widgets/warmstart/load_state.h"

namespace ckptscope::ui {

// A source or a target, with its items arranged as a tree. It is immutable.
struct Outline : Branches {
  explicit Outline(SidePtr opened);

  // The fewest scopes and variables whose weights and moving statistics are exactly these items.
  std::vector<std::string> scopesCovering(const std::vector<size_t>& items) const;

  SidePtr side;
  std::vector<size_t> modelItems;  // One for each weight of `layout`.
  LayerLayout layout;
};

using OutlinePtr = std::shared_ptr<const Outline>;

// Counts what happens to a node and its descendants. A weight's slots count only if they are in
// conflict.
struct Tally {
  int loaded = 0;
  int fresh = 0;
  int conflicts = 0;
  int tickable = 0;
  int ticked = 0;
  bool hasModelState = false;
};

// A weight or a moving statistic of the target, and one variable of a source that it draws on.
struct Link {
  NodeId from = NameTree::kRoot;  // The root if it has no partner.
  NodeId to = NameTree::kRoot;
  LoadState state = LoadState::Fresh;
};

// Everything that the page shows about a plan. It is immutable, so jobs can share it.
struct Preview {
  struct Tree {
    OutlinePtr outline;
    std::vector<Tally> tallies;  // For each node.
    // These two are only for a source.
    std::vector<Link> links;
    std::vector<BlockMapping> blockMappings;
  };

  static absl::StatusOr<std::shared_ptr<const Preview>> make(Plan plan,
                                                             const std::vector<OutlinePtr>& sources,
                                                             const OutlinePtr& target,
                                                             VocabularyCache& vocabularies,
                                                             const Work& work);

  Mapping mapping;
  std::vector<Notice> notices;
  Tree target;
  std::vector<Tree> sources;
  Shares shares;
  std::array<int64_t, kLoadStates.size()> parameters{};  // In each state.
};

using PreviewPtr = std::shared_ptr<const Preview>;

}  // namespace ckptscope::ui
