#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/warmstart/notices/notices.h"
#include "core/warmstart/shares.h"
#include "widgets/tree/branch_model.h"

namespace ckptscope::ui {

// A source or a target, with its items arranged as a tree. It is immutable.
struct Outline : Branches {
  explicit Outline(SidePtr opened);

  SidePtr side;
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

// Everything that the page shows about a plan. It is immutable, so jobs can share it.
struct Preview {
  struct Tree {
    OutlinePtr outline;
    std::vector<Tally> tallies;  // For each node.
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
};

using PreviewPtr = std::shared_ptr<const Preview>;

}  // namespace ckptscope::ui
