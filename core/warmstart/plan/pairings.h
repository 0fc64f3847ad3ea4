#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// The first half of resolving a plan: the partner that each item of the target has in each source,
// and so the items that each rule reaches.
class Pairings {
 public:
  // `mapping` and `work` must outlive it.
  Pairings(Mapping& mapping, const Work& work);

  // Applies the rules that pair, and fills in their outcomes. Fails only when cancelled.
  absl::Status PairAll();

  const std::optional<Partner>& PairingOf(size_t item, size_t source) const {
    return matchers_[source].PairingOf(item);
  }
  // The preferred source, unless only another has a partner for the item.
  size_t SourceWith(size_t item, size_t preferred) const;
  // The items that the rule with this number applies to.
  absl::StatusOr<std::vector<size_t>> Reach(size_t number) const;
  // By rule, what TensorFlow would do with pasted settings.
  std::map<size_t, Prediction>& predictions() { return predictions_; }

 private:
  absl::Status Pair(size_t number);
  absl::Status AutoMatch(size_t number);
  const Item* PartnerOf(size_t item, size_t source) const;
  std::vector<size_t> ItemsWhere(absl::FunctionRef<bool(size_t)> holds) const;
  std::vector<size_t> PartnersInScope(const Rule& rule) const;
  std::vector<size_t> ItemsNamed(const Rule& rule) const;
  absl::StatusOr<std::vector<size_t>> ItemsMatching(const Rule& rule) const;

  Mapping& mapping_;
  const std::vector<Rule>& rules_;
  const Side& target_;
  const Work& work_;
  std::vector<NameMatcher> matchers_;             // For each source.
  Memo<NameIndex> partner_paths_;                 // For each source, once all are paired.
  std::map<size_t, std::vector<size_t>> linked_;  // By rule, the items that a link pairs.
  std::map<size_t, Prediction> predictions_;
};

// Finds the items whose own or partner's name matches. Optimizer state and the global step never
// match.
absl::StatusOr<std::vector<size_t>> ItemsMatchingPattern(
    const Side& target, std::string_view expression, const Work& work,
    absl::FunctionRef<const Item*(size_t)> partner_of);

}  // namespace ckptscope
