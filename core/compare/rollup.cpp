#include "core/compare/rollup.h"

#include <algorithm>
#include <numeric>

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/numbers.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

// Returns a clause that names the largest unchanged scope or variable, ignoring scalars.
std::string DescribeUnchanged(const NameTree& tree, std::span<const Rollup> rollups) {
  std::vector<NodeId> same;
  const auto size_of = [&](NodeId node) { return tree.node(node).totals.parameters; };
  for (NodeId node = 1; node < tree.size(); ++node) {
    const Rollup& rollup = rollups[node];
    if (rollup.passed - rollup.tolerated < rollup.total()) continue;
    if (size_of(node) > 1) same.push_back(node);
    node = tree.node(node).end - 1;
  }
  if (same.empty()) return {};
  const std::string largest = Printable(tree.PathOf(std::ranges::max(same, {}, size_of)));
  const bool is_by_checksum = rollups[NameTree::kRoot].Count(PairStatus::kSameChecksum) > 0;
  if (same.size() == 1)
    return fmt::format("; {} {}", largest,
                       is_by_checksum ? "has the same checksums" : "is identical");
  return fmt::format("; {} and {} more {}", largest, FormatCount(std::ssize(same) - 1),
                     is_by_checksum ? "have the same checksums" : "are identical");
}

// Returns clauses on a single differing variable, unreadable variables and non-finite changes.
std::string DescribeProblems(const NameTree& tree, std::span<const Rollup> rollups) {
  const int unreadable = rollups[NameTree::kRoot].Count(PairStatus::kUnreadable);
  const int non_finite = rollups[NameTree::kRoot].non_finite;
  NodeId last_differing = NameTree::kRoot;
  for (NodeId node = 1; node < tree.size(); ++node) {
    if (tree.node(node).tensor && rollups[node].differing() > 0) last_differing = node;
  }
  std::string alarm;
  if (rollups[NameTree::kRoot].differing() == 1)
    alarm = ": " + Printable(tree.PathOf(last_differing));
  if (unreadable > 0) alarm += fmt::format("; {} cannot be read", FormatCount(unreadable));
  if (non_finite > 0)
    alarm += fmt::format("; {} changed to or from NaN or infinity", FormatCount(non_finite));
  return alarm;
}

// Slots outnumber their weights, so the two are counted apart.
std::string CountDiffering(const Rollup& all, const std::array<Rollup, kRoleCount>& by_role) {
  const auto share = [](const Rollup& rollup, const char* noun) {
    return fmt::format("{} of {}", FormatCount(rollup.differing()), Counted(rollup.total(), noun));
  };
  const Rollup& weights = by_role.at(static_cast<size_t>(Role::kWeight));
  const Rollup& slots = by_role.at(static_cast<size_t>(Role::kSlot));
  if (weights.total() == 0 || slots.total() == 0 || all.differing() == 1)
    return share(all, "variable");
  std::vector<std::string> parts = {share(weights, "weight"), share(slots, "optimizer slot")};
  const int others = all.differing() - weights.differing() - slots.differing();
  if (others > 0) parts.push_back(Counted(others, "other variable"));
  return JoinWords(parts, "and");
}

}  // namespace

void Rollup::Add(const PairOutcome& outcome, std::optional<double> tolerance) {
  ++counts.at(static_cast<size_t>(outcome.status));
  if (outcome.Passes(tolerance)) ++passed;
  if (outcome.Passes(tolerance) && outcome.status == PairStatus::kChanged) ++tolerated;
  if (outcome.difference && outcome.difference->non_finite_changes > 0) ++non_finite;
  if (outcome.difference && outcome.status != PairStatus::kShape)
    difference.Add(*outcome.difference);
}

void Rollup::Add(const Rollup& other) {
  std::ranges::transform(counts, other.counts, counts.begin(), std::plus<>());
  passed += other.passed;
  tolerated += other.tolerated;
  non_finite += other.non_finite;
  difference.Add(other.difference);
}

int Rollup::total() const { return std::reduce(counts.begin(), counts.end()); }

std::string Rollup::Describe() const {
  using enum PairStatus;
  const std::initializer_list<std::pair<int, const char*>> kinds = {
      {Count(kUnreadable), "unreadable"},
      {Count(kChanged) - tolerated, "changed"},
      {Count(kShape), "of another shape"},
      {Count(kDType), "of another dtype"},
      {Count(kOnlyA), "only in A"},
      {Count(kOnlyB), "only in B"},
      {tolerated, "within the tolerance"},
      {Count(kUnknown), "not yet known"},
      {Count(kSameChecksum), "with the same checksum"},
      {Count(kIdentical), "identical"}};
  std::vector<std::string> parts;
  for (const auto& [count, words] : kinds) {
    if (count > 0) parts.push_back(fmt::format("{} {}", FormatCount(count), words));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

NameTree TreeOfPairs(const Comparison& comparison) {
  std::vector<NameTree::Entry> entries;
  entries.reserve(comparison.pairs().size());
  for (size_t pair = 0; pair < comparison.pairs().size(); ++pair) {
    const Item& item = comparison.ItemOf(pair);
    const std::optional<size_t> weight = comparison.WeightOf(pair);
    // A slot that only B has still belongs below its weight.
    std::string path =
        weight && !comparison.pairs()[pair].a
            ? fmt::format("{}/{}", comparison.ItemOf(*weight).path, LastPart(item.path))
            : item.path;
    entries.push_back({std::move(path),
                       TensorAt(pair),
                       {.parameters = item.IsModelState() ? ElementCount(item.shape) : 0}});
  }
  return NameTree(entries);
}

std::vector<Rollup> RollUp(const Comparison& comparison, const NameTree& tree,
                           std::span<const PairOutcome> outcomes, std::optional<double> tolerance) {
  std::vector<Rollup> rollups(tree.size());
  // Holds only the scopes that are still being summed.
  absl::flat_hash_map<NodeId, Difference> of_weights;
  for (NodeId node = tree.size(); node-- > 0;) {
    if (const std::optional<TensorId> pair = tree.node(node).tensor) {
      Rollup own;
      own.Add(outcomes[IndexOf(*pair)], tolerance);
      rollups[node].Add(own);
      if (comparison.ItemOf(IndexOf(*pair)).role == Role::kWeight)
        of_weights[node] = own.difference;
    }
    const auto weights = of_weights.extract(node);
    if (weights) rollups[node].difference = weights.mapped();
    if (node == NameTree::kRoot) break;
    const NodeId parent = tree.node(node).parent;
    rollups[parent].Add(rollups[node]);
    if (weights) of_weights[parent].Add(weights.mapped());
  }
  return rollups;
}

std::array<Rollup, kRoleCount> RollUpByRole(const Comparison& comparison, const NameTree& tree,
                                            NodeId top, std::span<const PairOutcome> outcomes,
                                            std::optional<double> tolerance) {
  std::array<Rollup, kRoleCount> rollups;
  for (NodeId node = top; node < tree.node(top).end; ++node) {
    if (const std::optional<TensorId> pair = tree.node(node).tensor)
      rollups.at(static_cast<size_t>(comparison.ItemOf(IndexOf(*pair)).role))
          .Add(outcomes[IndexOf(*pair)], tolerance);
  }
  return rollups;
}

std::string VerdictOf(const NameTree& tree, std::span<const Rollup> rollups,
                      const std::array<Rollup, kRoleCount>& by_role) {
  const Rollup& all = rollups[NameTree::kRoot];
  const std::string variables = Counted(all.total(), "variable");
  if (all.Count(PairStatus::kIdentical) == all.total())
    return fmt::format("A and B are identical, in all {}", variables);
  if (all.passed == all.total()) {
    return fmt::format("A and B {}, in all {}",
                       all.tolerated > 0 ? "agree within the tolerance" : "have the same checksums",
                       variables);
  }
  if (all.differing() == 0)
    return fmt::format("The values must be read to compare {} of {}",
                       FormatCount(all.Count(PairStatus::kUnknown)), variables);
  if (all.differing() == all.Count(PairStatus::kUnreadable))
    return fmt::format("{} of {} cannot be read; no difference is known in the others",
                       FormatCount(all.differing()), variables);
  const Rollup& weights = by_role.at(static_cast<size_t>(Role::kWeight));
  for (const PairStatus side : {PairStatus::kOnlyA, PairStatus::kOnlyB}) {
    const int others = by_role.at(static_cast<size_t>(Role::kMovingStatistic)).differing();
    if (weights.total() > 0 && weights.Count(PairStatus::kIdentical) == weights.total() &&
        others == 0 && all.Count(side) == all.total() - all.Count(PairStatus::kIdentical))
      return fmt::format("A and B are identical in all {}; only {} has {}",
                         Counted(weights.total(), "weight"), side == PairStatus::kOnlyA ? 'A' : 'B',
                         Counted(all.Count(side), "other variable"));
  }
  const bool are_all_changes = all.differing() == all.Count(PairStatus::kChanged) - all.tolerated;
  const char* differ = all.differing() == 1 ? "differs" : "differ";
  const std::string verdict =
      fmt::format("{} {}", CountDiffering(all, by_role), are_all_changes ? "changed" : differ);
  return verdict + DescribeProblems(tree, rollups) + DescribeUnchanged(tree, rollups);
}

}  // namespace ckptscope
