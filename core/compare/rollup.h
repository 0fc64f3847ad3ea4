#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "core/compare/comparison.h"
#include "core/model/names/name_tree.h"

namespace ckptscope {

// The outcomes of some pairs, added up.
struct Rollup {
  std::array<int, kPairStatusCount> counts{};
  int passed = 0;
  int tolerated = 0;      // Pairs that changed, but passed within the tolerance.
  int non_finite = 0;     // The pairs with a change to or from NaN or infinity.
  Difference difference;  // Summed over the pairs whose shapes agree.

  void Add(const PairOutcome& outcome, std::optional<double> tolerance);
  void Add(const Rollup& other);

  int Count(PairStatus status) const { return counts.at(static_cast<size_t>(status)); }
  int total() const;
  int differing() const { return total() - passed - Count(PairStatus::kUnknown); }
  // "3 changed, 2 identical".
  std::string Describe() const;
};

// Builds a tree from A's paths. A node's `tensor` holds a pair's index instead of a tensor id.
NameTree TreeOfPairs(const Comparison& comparison);

// Returns a rollup for each node of that tree. A scope's difference covers only its weights, if it
// has any.
std::vector<Rollup> RollUp(const Comparison& comparison, const NameTree& tree,
                           std::span<const PairOutcome> outcomes, std::optional<double> tolerance);

// The pairs at or below a node, by the role of their variables.
std::array<Rollup, kRoleCount> RollUpByRole(const Comparison& comparison, const NameTree& tree,
                                            NodeId top, std::span<const PairOutcome> outcomes,
                                            std::optional<double> tolerance);

// "190 of 200 weights and 380 of 400 optimizer slots changed; bert/embeddings is identical".
std::string VerdictOf(const NameTree& tree, std::span<const Rollup> rollups,
                      const std::array<Rollup, kRoleCount>& by_role);

}  // namespace ckptscope
