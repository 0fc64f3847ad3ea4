#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/analysis/layer_map/layer_layout.h"
#include "core/compare/comparison.h"
#include "core/compare/history/history.h"
#include "core/model/names/name_tree.h"

namespace ckptscope {

// The layer map of a comparison, or of a scope in it.
struct ChangeMap {
  LayerLayout layout;
  std::vector<size_t> pairs;       // One for each weight of the layout.
  std::vector<std::string> slots;  // The names of the slots that those weights have.

  // `tree` is the comparison's TreeOfPairs.
  static ChangeMap Of(const Comparison& comparison, const NameTree& tree, NodeId scope);

  // The pair of a weight's slot, or the weight's own if `slot` is empty.
  std::optional<size_t> PairOf(const Comparison& comparison, size_t weight,
                               std::string_view slot) const;
  // RelativeChangeOf for each weight, or for its slot.
  std::vector<std::optional<double>> Changes(const Comparison& comparison,
                                             std::span<const PairOutcome> outcomes,
                                             std::string_view slot) const;
  // "Changed most: a (0.31) and b (0.2). 12 of 206 did not change."
  std::string Describe(std::span<const std::optional<double>> changes) const;
};

// ‖B − A‖ / ‖A‖. NaN for a change to or from a value that is not finite, and 1 if A is all zeros.
std::optional<double> RelativeChangeOf(const PairOutcome& outcome);

// The layout of the weights that a save has in `scope`.
LayerLayout LayoutOfSnapshot(const Snapshot& snapshot, std::string_view scope);

enum class RunFigure : std::uint8_t { kRelativeUpdate, kScale };
// One for each weight of the layout. NaN where a weight is not finite.
std::vector<std::optional<double>> FiguresIn(const Snapshot& snapshot, const LayerLayout& layout,
                                             RunFigure figure);

}  // namespace ckptscope
