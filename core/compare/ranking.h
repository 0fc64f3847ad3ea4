#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/compare/comparison.h"
#include "core/model/names/name_tree.h"

namespace ckptscope {

// The nodes of a TreeOfPairs, at or below `scope`, whose pairs do not pass. The weights come before
// the rest. In each group, the pairs without a finite change lead, and then the largest change.
std::vector<NodeId> RankDifferences(const Comparison& comparison, const NameTree& tree,
                                    NodeId scope, std::span<const PairOutcome> outcomes,
                                    std::optional<double> tolerance);

}  // namespace ckptscope
