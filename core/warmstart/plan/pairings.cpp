#include "core/warmstart/plan/pairings.h"

#include <algorithm>

#include "core/warmstart/plan/rules.h"

namespace ckptscope {
namespace {

using Action = Rule::Action;

}  // namespace

Pairings::Pairings(Mapping& mapping, const Work& work)
    : mapping_(mapping), rules_(mapping.plan.rules), target_(mapping.target()), work_(work) {
  mapping.ambiguities.resize(mapping.inputs.sources.size());
  for (const SidePtr& source : mapping.inputs.sources)
    matchers_.emplace_back(*source, target_, mapping.plan.pair_by);
}

absl::Status Pairings::PairAll() {
  // Auto-match takes what all other rules leave, wherever it stands among them.
  for (const auto pass : {&Pairings::Pair, &Pairings::AutoMatch}) {
    for (size_t i = 0; i < rules_.size(); ++i) {
      mapping_.outcomes[i].status.Update((this->*pass)(i));
      CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
    }
  }
  return absl::OkStatus();
}

absl::Status Pairings::Pair(size_t number) {
  const Rule& rule = rules_[number];
  NameMatcher& matcher = matchers_[rule.source];
  if (rule.action == Action::kRename || rule.action == Action::kRenamePattern) {
    CKPT_ASSIGN_OR_RETURN(
        const std::vector<size_t> reached,
        matcher.Add({rule.subject, rule.new_name, rule.action == Action::kRenamePattern}, work_));
    mapping_.outcomes[number].reached = std::ssize(reached);
  } else if (rule.action == Action::kLink) {
    const Side& source = *mapping_.inputs.sources[rule.source];
    linked_[number] = PairScopes(source.layouts(), target_.layouts(),
                                 {source.model().format().AsPath(rule.subject),
                                  target_.model().format().AsPath(rule.new_name)},
                                 matcher);
  } else if (rule.action == Action::kSettings) {
    if (!target_.is_of_tensorflow() || !mapping_.inputs.sources[rule.source]->is_of_tensorflow())
      return absl::FailedPreconditionError(
          "TensorFlow's settings work only between TensorFlow checkpoints");
    CKPT_ASSIGN_OR_RETURN(const Settings settings,
                          ParseSettings(rule.subject, rule.api, rule.folder));
    CKPT_ASSIGN_OR_RETURN(
        predictions_[number],
        target_.rules().predict(settings, *mapping_.inputs.sources[rule.source], target_, work_));
    for (const auto& [item, loading] : predictions_[number].selected)
      matcher.Pair(item, loading.origin
                             ? std::optional(Partner{*loading.origin, PairedBy::kSettings})
                             : std::nullopt);
  }
  return absl::OkStatus();
}

absl::Status Pairings::AutoMatch(size_t number) {
  const Rule& rule = rules_[number];
  if (rule.action != Action::kAutoMatch) return absl::OkStatus();
  const Layouts& source = mapping_.inputs.sources[rule.source]->layouts();
  NameMatcher& matcher = matchers_[rule.source];
  const std::vector<size_t> left =
      ItemsWhere([&](size_t i) { return target_[i].IsModelState() && !matcher.PartnerOf(i); });
  PairByWordsAndShapes(source, target_.layouts(), Fusing::kAllowed, matcher, work_);
  mapping_.outcomes[number].reached =
      std::ranges::count_if(left, [&](size_t i) { return matcher.PartnerOf(i).has_value(); });
  mapping_.ambiguities[rule.source] = FindAmbiguities(source, target_.layouts(), matcher);
  return absl::OkStatus();
}

size_t Pairings::SourceWith(size_t item, size_t preferred) const {
  if (matchers_[preferred].PartnerOf(item)) return preferred;
  const auto found = std::ranges::find_if(
      matchers_, [&](const NameMatcher& matcher) { return matcher.PartnerOf(item).has_value(); });
  return found != matchers_.end() ? found - matchers_.begin() : preferred;
}

const Item* Pairings::PartnerOf(size_t item, size_t source) const {
  const std::optional<size_t> partner = matchers_[source].PartnerOf(item);
  return partner ? &(*mapping_.inputs.sources[source])[*partner] : nullptr;
}

std::vector<size_t> Pairings::ItemsWhere(absl::FunctionRef<bool(size_t)> holds) const {
  std::vector<size_t> items;
  for (size_t i = 0; i < target_.size(); ++i) {
    if (holds(i)) items.push_back(i);
  }
  return items;
}

absl::StatusOr<std::vector<size_t>> Pairings::Reach(size_t number) const {
  if (const auto link = linked_.find(number); link != linked_.end()) return link->second;
  const Rule& rule = rules_[number];
  switch (rule.action) {
    case Action::kAllWeights:
      return ItemsWhere([&](size_t i) { return target_[i].IsModelState(); });
    case Action::kEverything:
      return ItemsWhere([&](size_t i) { return !IsOptimizerOrStep(target_[i]); });
    case Action::kOnlyFitting:
      return ItemsWhere([](size_t) { return true; });
    case Action::kInclude:
    case Action::kExclude:
      return ItemsMatching(rule);
    case Action::kAfterFlatten:
      return ItemsNamed({rule.action, target_.model().format().AsPath(rule.subject)});
    default:
      break;
  }
  std::vector<size_t> items = ItemsNamed(rule);
  for (const std::string& name : rule.more_subjects)
    std::ranges::copy(ItemsNamed({rule.action, name}), std::back_inserter(items));
  return items;
}

// The items of the target whose partners may lie in the rule's scope.
std::vector<size_t> Pairings::PartnersInScope(const Rule& rule) const {
  return partner_paths_
      .Get(rule.source,
           [&] {
             std::vector<NameIndex::Entry> entries;
             for (size_t i = 0; i < target_.size(); ++i) {
               if (const Item* partner = PartnerOf(i, rule.source))
                 entries.push_back({partner->path, i});
             }
             return NameIndex(std::move(entries));
           })
      .InScope(rule.subject);
}

std::vector<size_t> Pairings::ItemsNamed(const Rule& rule) const {
  const auto path_of = [&](size_t i) {
    const Item* item = rule.names_source ? PartnerOf(i, rule.source) : &target_[i];
    return item != nullptr ? &item->path : nullptr;
  };
  std::vector<size_t> items =
      rule.names_source ? PartnersInScope(rule) : target_.names().InScope(rule.subject);
  std::erase_if(items, [&](size_t i) {
    const std::string& path = *path_of(i);
    return !IsInScope(path, rule.subject) ||
           (IsOptimizerOrStep(target_[i]) && path != rule.subject && rule.action != Action::kCast);
  });
  // Ticking a layer selects its weights, but not the metrics or random state in the same scope.
  const auto is_model_state = [&](size_t i) { return target_[i].IsModelState(); };
  if (rule.action == Action::kTick && std::ranges::any_of(items, is_model_state))
    std::erase_if(items,
                  [&](size_t i) { return !is_model_state(i) && *path_of(i) != rule.subject; });
  return items;
}

absl::StatusOr<std::vector<size_t>> Pairings::ItemsMatching(const Rule& rule) const {
  CKPT_ASSIGN_OR_RETURN(std::vector<size_t> items,
                        ItemsMatchingPattern(target_, rule.subject, work_,
                                             [&](size_t i) { return PartnerOf(i, rule.source); }));
  if (rule.action == Action::kInclude)
    std::erase_if(items, [&](size_t i) { return !target_[i].IsModelState(); });
  return items;
}

absl::StatusOr<std::vector<size_t>> ItemsMatchingPattern(
    const Side& target, std::string_view expression, const Work& work,
    absl::FunctionRef<const Item*(size_t)> partner_of) {
  CKPT_ASSIGN_OR_RETURN(const Pattern pattern, Pattern::Regex(expression));
  std::vector<size_t> items;
  for (size_t i = 0; i < target.size(); ++i) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    if (IsOptimizerOrStep(target[i])) continue;
    CKPT_ASSIGN_OR_RETURN(bool matches, target[i].Matches(pattern));
    if (const Item* partner = partner_of(i); !matches && partner != nullptr) {
      CKPT_ASSIGN_OR_RETURN(matches, partner->Matches(pattern));
    }
    if (matches) items.push_back(i);
  }
  return items;
}

}  // namespace ckptscope
