#include "core/warmstart/plan/plan.h"

#include <algorithm>
#include <array>

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

std::string FillWords(const Fill& fill) {
  if (fill.kind == Fill::Kind::kRandom)
    return fmt::format("random values (σ {:g})", fill.deviation);
  if (fill.kind == Fill::Kind::kMean) return "the mean of the old rows";
  return fill.kind == Fill::Kind::kZeros ? "zeros" : "its own initial values";
}

std::string ScopeWords(const std::string& scope) { return scope.empty() ? "the top level" : scope; }

}  // namespace

bool Rule::NeedsSource() const {
  using enum Action;
  return names_source || action == kTick || action == kInclude || action == kSettings ||
         action == kRename || action == kRenamePattern || action == kLink || action == kAutoMatch;
}

void Plan::Paste(Rule settings) {
  settings.action = Rule::Action::kSettings;
  rules.push_back(std::move(settings));
  optimizer = global_step = Carry::kAsPasted;
}

void Plan::AddRule(Rule rule) {
  const auto is_tick = [](const Rule& each) {
    return each.action == Rule::Action::kTick || each.action == Rule::Action::kUntick;
  };
  if (is_tick(rule) && !rules.empty() && is_tick(rules.back()) &&
      rules.back().subject == rule.subject && rules.back().more_subjects == rule.more_subjects &&
      rules.back().names_source == rule.names_source && rules.back().source == rule.source)
    rules.pop_back();

  if (rule.action == Rule::Action::kLink)
    std::erase_if(rules, [&](const Rule& each) {
      return each.action == rule.action && each.new_name == rule.new_name;
    });
  const auto resizes = [](const Rule& each) {
    return each.action == Rule::Action::kVocabulary || each.action == Rule::Action::kOverlap;
  };
  if (resizes(rule))
    std::erase_if(rules,
                  [&](const Rule& each) { return resizes(each) && each.subject == rule.subject; });
  rules.push_back(std::move(rule));
}

void Plan::RemoveRule(size_t number) {
  rules.erase(rules.begin() + static_cast<ptrdiff_t>(number));
  for (Carry* carry : {&optimizer, &global_step}) {
    if (*carry == Carry::kAsPasted && !FindPasted()) *carry = Carry::kFresh;
  }
}

void Plan::RemoveSource(size_t number) {
  sources.erase(sources.begin() + static_cast<ptrdiff_t>(number));
  for (size_t i = rules.size(); i-- > 0;) {
    Rule& rule = rules[i];
    if (rule.source == number && rule.NeedsSource()) {
      RemoveRule(i);
    } else if (rule.source >= number && rule.source > 0) {
      --rule.source;
    }
  }
}

bool Plan::Has(Rule::Action action) const {
  return std::ranges::count(rules, action, &Rule::action) > 0;
}

std::optional<size_t> Plan::FindPasted() const {
  for (size_t i = rules.size(); i-- > 0;) {
    if (rules[i].action == Rule::Action::kSettings) return i;
  }
  return std::nullopt;
}

std::string Describe(const Rule& rule) {
  using enum Rule::Action;
  std::string name = rule.subject.empty() ? "all" : rule.subject;
  if (!rule.more_subjects.empty()) name += fmt::format(" and {} more", rule.more_subjects.size());
  const char* whose = rule.names_source ? " of the source" : "";
  switch (rule.action) {
    case kAllWeights:
      return "Load all weights";
    case kEverything:
      return "Load everything";
    case kOnlyFitting:
      return "Leave mismatched variables fresh";
    case kTick:
      return fmt::format("Load {}{}", name, whose);
    case kUntick:
      return fmt::format("Leave out {}{}", name, whose);
    case kInclude:
      return "Load what matches " + rule.subject;
    case kExclude:
      return "Leave out what matches " + rule.subject;
    case kSettings:
      return "Pasted: " + absl::StrJoin(absl::StrSplit(rule.subject.substr(0, 200),
                                                       absl::ByAnyChar(" \t\n"), absl::SkipEmpty()),
                                        " ");
    case kRename:
    case kRenamePattern:
      return fmt::format("Rename {} → {}", ScopeWords(rule.subject), ScopeWords(rule.new_name));
    case kVocabulary:
      return fmt::format("Remap {} from {} to {}; fill with {}", name,
                         rule.old_vocabulary.filename().string(),
                         rule.new_vocabulary.filename().string(), FillWords(rule.fill));
    case kOverlap:
      return fmt::format("Copy the overlap of {}; fill with {}", name, FillWords(rule.fill));
    case kLink:
      return fmt::format("Link {} → {}", ScopeWords(rule.subject), ScopeWords(rule.new_name));
    case kAutoMatch:
      return "Auto-match what is left";
    case kAccept:
      return fmt::format("Accept the guesses in {}",
                         rule.subject.empty() ? "the whole model" : name);
    case kAfterFlatten:
      return fmt::format("Reorder {} for a flatten of {} channels", name, rule.axis);
    case kCast:
      break;
  }
  return "Cast " + name;
}

std::vector<std::filesystem::path> Plan::Paths() const {
  std::vector<std::filesystem::path> paths = sources;
  paths.push_back(target);
  for (const Rule& rule : rules)
    paths.insert(paths.end(), {rule.old_vocabulary, rule.new_vocabulary, rule.folder});
  return paths;
}

}  // namespace ckptscope
