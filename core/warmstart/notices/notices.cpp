#include "core/warmstart/notices/notices.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/edit/computed/computed.h"
#include "core/model/names/rename_suggestions.h"
#include "core/warmstart/notices/notice_parts.h"
#include "core/warmstart/plan/conflicts.h"

namespace ckptscope {
namespace {

using Action = Rule::Action;

// Further conflicts are shown only in the tree.
constexpr size_t kMostConflicts = 20;
constexpr size_t kMostSuggestions = 12;
// More renames would make the other rules hard to find.
constexpr size_t kMostRenames = 200;

std::string AsSentence(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] -= 'a' - 'A';
  return text.ends_with('.') ? text : text + '.';
}

Remedy ChangeRule(std::string title, size_t number, std::function<void(Rule&)> change) {
  return {std::move(title),
          [number, change = std::move(change)](Plan& plan) { change(plan.rules[number]); }};
}

// Returns a sentence that suggests the nearest name, or "".
std::string HintFor(const Mapping& mapping, const Rule& rule) {
  const bool is_rename = rule.action == Action::kLink || rule.action == Action::kRename ||
                         rule.action == Action::kRenamePattern;
  const Side& source = *mapping.inputs.sources[rule.source];
  // A rename may be right about the source, and wrong about the target.
  const bool misses_target = is_rename && rule.action != Action::kRenamePattern &&
                             !source.names().InScope(rule.subject).empty();
  const Side& side = (is_rename && !misses_target) || rule.names_source ? source : mapping.target();
  const std::string& typed = misses_target ? rule.new_name : rule.subject;
  std::vector<std::string_view> paths;
  for (const Item& item : side.items()) paths.push_back(item.path);
  const std::string_view nearest = NearestScope(typed, paths);
  return nearest.empty() ? ""
                         : fmt::format(" The nearest to {} is {}.", Quoted(typed), Quoted(nearest));
}

void AddRuleNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  constexpr size_t kMostHints = 3;  // Each hint scans all the names.
  for (size_t i = 0; i < mapping.outcomes.size(); ++i) {
    const Rule& rule = mapping.plan.rules[i];
    const RuleOutcome& outcome = mapping.outcomes[i];
    const Remedy remove{"Remove the rule", [i](Plan& plan) { plan.RemoveRule(i); }};
    if (rule.action == Action::kSettings && mapping.pasted && mapping.plan.FindPasted() == i)
      continue;
    if (!outcome.status.ok()) {
      notices.push_back(
          {"rule", Severity::kError, AsSentence(MessageOf(outcome.status)), {}, {remove}});
    } else if (outcome.reached == 0 && rule.action != Action::kAutoMatch) {
      notices.push_back({"matches_nothing",
                         Severity::kWarning,
                         fmt::format("The rule {} matches no variable.{}", Quoted(Describe(rule)),
                                     notices.size() < kMostHints ? HintFor(mapping, rule) : ""),
                         {},
                         {remove}});
    }
  }
}

void AddPastedNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  if (!mapping.pasted) return;
  const size_t number = mapping.plan.FindPasted().value();
  const Remedy edit{.title = "Edit the settings", .asks = Remedy::Asks::kOtherSettings};
  for (const Problem& error : mapping.pasted->errors) {
    const bool is_forgivable = error.kind != "regex";
    if (error.item || (is_forgivable && mapping.plan.rules[number].forgives_errors)) continue;
    Notice& notice = notices.emplace_back(
        Notice{error.kind, Severity::kError, AsSentence(error.message), {}, {edit}});
    if (!is_forgivable) continue;
    notice.remedies.push_back(ChangeRule("Keep what they select", number,
                                         [](Rule& rule) { rule.forgives_errors = true; }));
  }
  for (const Problem& warning : mapping.pasted->warnings) {
    Notice& notice = notices.emplace_back(
        Notice{warning.kind, warning.kind == "guess" ? Severity::kNote : Severity::kWarning,
               warning.message, warning.item});
    if (warning.kind == "matches_nothing") notice.remedies = {edit};
    if (warning.kind == "tables_not_selected")
      notice.remedies = {
          ChangeRule("I restore with a Saver", number, [](Rule& rule) { rule.api = Api::kSaver; })};
  }
}

std::vector<RenameSuggestion> SuggestionsFrom(const Mapping& mapping, size_t number,
                                              std::vector<bool>& is_reported, const Work& work) {
  const Side& source = *mapping.inputs.sources[number];
  std::vector<bool> has_partner(source.size());
  std::vector<size_t> only_in_target;
  for (size_t i = 0; i < mapping.loads.size(); ++i) {
    const Load& load = mapping.loads[i];
    if (load.origin && load.source == number) has_partner[*load.origin] = true;
    if (!load.origin && !is_reported[i] && mapping.target()[i].IsModelState())
      only_in_target.push_back(i);
  }
  std::vector<size_t> only_in_source;
  for (size_t i = 0; i < source.size(); ++i) {
    if (!has_partner[i] && source[i].IsModelState()) only_in_source.push_back(i);
  }
  return SuggestRenames(source, only_in_source, mapping.target(), only_in_target, work);
}

// Returns the suggested renames, and marks the items that their notices cover in `is_reported`.
std::vector<Rule> AddSuggestions(const Mapping& mapping, const Work& work,
                                 std::vector<bool>& is_reported, std::vector<Notice>& notices) {
  const auto scope_words = [](const std::string& scope) {
    return scope.empty() ? "the top level" : Quoted(scope);
  };
  std::vector<Rule> renames;
  for (size_t source = 0; source < mapping.inputs.sources.size(); ++source) {
    for (const auto& [rename, items, partners] :
         SuggestionsFrom(mapping, source, is_reported, work)) {
      if (rename.from == rename.to || renames.size() == kMostRenames) continue;
      renames.push_back({.action = Action::kRename,
                         .subject = rename.from,
                         .source = source,
                         .new_name = rename.to});
      if (renames.size() > kMostSuggestions) continue;
      const bool is_conflict =
          std::ranges::any_of(items, [&](size_t i) { return mapping.loads[i].is_selected; });
      for (const size_t item : items) is_reported[item] = true;
      notices.push_back(
          {is_conflict ? "missing" : "rename_suggested",
           is_conflict ? Severity::kError : Severity::kNote,
           fmt::format("The source has nothing for {} of {}, but its {} has the same shapes.",
                       Counted(std::ssize(items), "variable"), scope_words(rename.to),
                       scope_words(rename.from)),
           items.front(),
           {AddRules("Accept the rename", {renames.back()})}});
      if (is_conflict && !rename.to.empty())
        notices.back().remedies.push_back(AddRules("Leave fresh", {{Action::kUntick, rename.to}}));
    }
  }
  return renames;
}

void AddConflictNotices(const Mapping& mapping, const Work& work, std::vector<Notice>& notices) {
  const size_t start = notices.size();
  std::vector<bool> is_reported(mapping.loads.size());
  // A rename would not do between layouts, and Auto-match makes its own suggestions.
  const bool suggests = !mapping.plan.Has(Action::kAutoMatch) &&
                        !HaveOtherLayouts(*mapping.inputs.sources.front(), mapping.target());
  std::vector<Rule> renames =
      suggests ? AddSuggestions(mapping, work, is_reported, notices) : std::vector<Rule>();
  int64_t conflicts = 0;
  int64_t castable = 0;
  for (size_t i = 0; i < mapping.loads.size(); ++i) {
    const Load& load = mapping.loads[i];
    const std::optional<size_t> weight = mapping.target()[i].weight;
    if (load.conflict == Conflict::kNone) continue;
    ++conflicts;
    if (load.conflict == Conflict::kDType &&
        CanCast(mapping.OriginOf(i).dtype, mapping.target()[i].dtype))
      ++castable;
    // Fixing a weight also fixes its slots, so do not report the slots.
    if (is_reported[i] || (weight && mapping.loads[*weight].conflict != Conflict::kNone) ||
        notices.size() - start >= kMostConflicts)
      continue;
    notices.push_back({std::string(ConflictName(load.conflict)), Severity::kError,
                       AsSentence(load.why), i, RemediesFor(mapping, i)});
  }
  if (conflicts == 0 || notices.size() - start < 3) return;
  Notice all{"conflicts", Severity::kError,
             fmt::format("{} are in conflict.", Counted(conflicts, "variable"))};
  if (!suggests && !mapping.plan.Has(Action::kAutoMatch)) {
    all.message += " The two frameworks name their variables differently, so try Auto-match.";
    all.remedies.push_back(AddRules("Auto-match", {{Action::kAutoMatch}}));
  }
  if (renames.size() > 1) {
    std::string title = renames.size() == 2 ? "Accept both renames"
                                            : fmt::format("Accept all {} renames",
                                                          FormatCount(std::ssize(renames)));
    all.remedies.push_back(AddRules(std::move(title), std::move(renames)));
  }

  if (castable > 1) all.remedies.push_back(AddRules("Cast all", {{Action::kCast}}));
  all.remedies.push_back(AddRules("Leave all fresh", {{Action::kOnlyFitting}}));
  notices.insert(notices.begin() + start, std::move(all));
}

void AddUnusedNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  for (size_t number = 0; number < mapping.inputs.sources.size(); ++number) {
    const Side& source = *mapping.inputs.sources[number];
    std::vector<bool> is_used(source.size());
    for (const Load& load : mapping.loads) {
      if (!load.is_selected || load.source != number) continue;
      for (const size_t origin : load.Origins()) is_used[origin] = true;
    }
    std::vector<size_t> unused;
    for (size_t i = 0; i < source.size(); ++i) {
      if (!is_used[i] && source[i].IsModelState()) unused.push_back(i);
    }
    if (unused.empty()) continue;
    notices.push_back(
        {"unused_source", Severity::kNote,
         fmt::format("Unused in {}: {}.",
                     mapping.inputs.sources.size() == 1 ? "the source"
                                                        : fmt::format("source {}", number + 1),
                     ListItems(source, unused))});
  }
}

}  // namespace

absl::StatusOr<std::vector<Notice>> NoticesOf(const Mapping& mapping, const Work& work) {
  std::vector<Notice> notices;
  AddRuleNotices(mapping, notices);
  AddPastedNotices(mapping, notices);
  AddConflictNotices(mapping, work, notices);
  AddSourceNotices(mapping, notices);
  AddMatchNotices(mapping, notices);
  AddStatisticsNotice(mapping, notices);
  AddOptimizerNotices(mapping, notices);
  CKPT_RETURN_IF_ERROR(AddTableNotices(mapping, work, notices));
  if (mapping.plan.form == kCheckpointForm) AddCheckpointNotices(mapping, notices);
  AddUnusedNotices(mapping, notices);
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  std::ranges::stable_sort(notices, {}, &Notice::severity);
  return notices;
}

std::vector<Remedy> RemediesFor(const Mapping& mapping, size_t item) {
  const Item& variable = mapping.target()[item];
  const Load& load = mapping.loads[item];
  std::vector<Remedy> remedies;
  if (!load.is_selected) return remedies;
  if (variable.IsOptimizerState()) {
    remedies.push_back(SetOptimizer(Plan::Carry::kFresh));
    if (variable.weight && mapping.loads[*variable.weight].IsAdapted() &&
        mapping.plan.optimizer == Plan::Carry::kAsPasted)
      remedies.push_back(SetOptimizer(Plan::Carry::kCarried));
  } else if (load.conflict == Conflict::kDType) {
    if (variable.table == nullptr && CanCast(mapping.OriginOf(item).dtype, variable.dtype))
      remedies.push_back(AddRules("Cast", {{Action::kCast, variable.path}}));
  } else if (load.origin && load.conflict != Conflict::kUnreadable &&
             CanOverlap(mapping.ConvertedOriginOf(item), variable)) {
    // A vocabulary may change and keep its size.
    remedies.push_back({.title = "Map vocabularies…", .asks = Remedy::Asks::kVocabularies});
    if (mapping.ConvertedOriginOf(item).shape != variable.shape)
      remedies.push_back({.title = "Copy the overlap…", .asks = Remedy::Asks::kFill});
  }
  remedies.push_back(AddRules("Leave fresh", {{Action::kUntick, variable.path}}));
  return remedies;
}

std::string ListItems(const Inventory& side, std::span<const size_t> items) {
  return ListNames(items.size(), [&](size_t i) { return Printable(side[items[i]].path); });
}

Remedy AddRules(std::string title, std::vector<Rule> rules) {
  return {std::move(title), [rules = std::move(rules)](Plan& plan) {
            plan.rules.insert(plan.rules.end(), rules.begin(), rules.end());
          }};
}

}  // namespace ckptscope
