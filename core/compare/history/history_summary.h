#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/compare/history/history.h"
#include "core/compare/history/onset.h"
#include "core/model/names/name_tree.h"

namespace ckptscope {

// Statistics of the variables at or below a path, in one save.
struct ScopeFigures {
  int64_t non_finite = 0;  // Counted over all of the variables.
  // These cover only the scope's weights, or all its variables if it has no weights.
  std::optional<double> norm;
  std::optional<double> update;
  std::optional<double> relative_update;
};

ScopeFigures FiguresOf(const Snapshot& snapshot, std::string_view scope);

struct BlowUp {
  size_t snapshot = 0;  // The first snapshot with a non-finite value.
  std::string path;     // The variable that most likely diverged first.
  int64_t others = 0;   // How many other layers are non-finite in that snapshot.
};

// If several variables are non-finite at once, blames the weight with the largest relative update
// in the previous save.
std::optional<BlowUp> FindBlowUp(const History& history);

struct RunVerdict {
  std::optional<Onset> onset;
  std::vector<size_t> resets;  // As from FindOptimizerResets.
  std::string headline;        // One sentence, without a full stop.
  std::string details;         // Whole sentences, or none.
};
RunVerdict VerdictOf(const History& history);

// What the History tree shows for one variable or scope.
struct NodeHistory {
  std::optional<double> relative_update;  // In the latest save.
  std::optional<size_t> first_bad;        // The first snapshot in which it has a non-finite value.
};

// Tensor i of the tree is trace i.
NameTree TreeOfTraces(const Snapshot& snapshot);
// One for each node of `tree`, which is the tree of `latest`.
std::vector<NodeHistory> SummarizeNodes(const History& history, const Snapshot& latest,
                                        const NameTree& tree);

}  // namespace ckptscope
