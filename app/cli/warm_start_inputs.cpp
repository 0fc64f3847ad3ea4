#include "app/cli/warm_start_inputs.h"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "app/cli/open_input.h"
#include "core/model/names/name_matcher.h"
#include "core/warmstart/plan/plan_file.h"

namespace ckptscope::cli {
namespace {

using Action = Rule::Action;

bool HasFlags(const WarmStartOptions& options) {
  return !options.matches.empty() || !options.excludes.empty() || options.with_optimizer ||
         options.with_step || options.only_fitting;
}

absl::Status AddLayoutRules(const WarmStartOptions& options, Plan& plan) {
  for (const std::string& text : options.links) {
    CKPT_ASSIGN_OR_RETURN(const Rename link, ParseRename(text));
    plan.rules.push_back({.action = Action::kLink, .subject = link.from, .new_name = link.to});
  }
  for (const std::string& text : options.flattens) {
    const auto sides = SplitAtEquals(text);
    uint32_t channels = 0;
    if (!sides || !absl::SimpleAtoi(sides->second, &channels) || channels == 0)
      return absl::InvalidArgumentError(Quoted(text) + " is not of the form NAME=CHANNELS");
    plan.rules.push_back(
        {.action = Action::kAfterFlatten, .subject = sides->first, .axis = channels});
  }
  if (options.auto_match) plan.rules.push_back({Action::kAutoMatch});
  if (options.casts) plan.rules.push_back({Action::kCast});
  return absl::OkStatus();
}

absl::StatusOr<Plan> PlanOf(const WarmStartOptions& options) {
  const std::array kinds = {options.plan.has_value(), options.settings.has_value(),
                            HasFlags(options) || !options.renames.empty() ||
                                !options.links.empty() || !options.flattens.empty() ||
                                options.auto_match || options.casts};
  if (std::ranges::count(kinds, true) > 1)
    return absl::InvalidArgumentError(
        "select with --plan, or --settings, or options such as --match; not with two");
  if (options.plan) return ReadPlan(*options.plan);
  if (options.settings) return ReadSettingsAsPlan(*options.settings);

  Plan plan;
  for (const std::string& text : options.renames) {
    CKPT_ASSIGN_OR_RETURN(const Rename rename, ParseRename(text));
    plan.rules.push_back(
        {.action = Action::kRename, .subject = rename.from, .new_name = rename.to});
  }
  if (options.matches.empty()) plan.rules.push_back({Action::kAllWeights});
  CKPT_RETURN_IF_ERROR(AddLayoutRules(options, plan));
  for (const std::string& pattern : options.matches)
    plan.rules.push_back({Action::kInclude, pattern});
  for (const std::string& pattern : options.excludes)
    plan.rules.push_back({Action::kExclude, pattern});
  if (options.only_fitting) plan.rules.push_back({Action::kOnlyFitting});
  if (options.with_optimizer) plan.optimizer = Plan::Carry::kCarried;
  if (options.with_step) plan.global_step = Plan::Carry::kCarried;
  return plan;
}

absl::StatusOr<SidePtr> OpenSide(const std::string& path, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(path, console));
  if (!input.checkpoint->is_listing_complete() || !input.model->description().problems.empty())
    input.ReportProblems(console);
  return std::make_shared<const Side>(input.model);
}

}  // namespace

std::vector<Option> WarmStartOptions::Declare(std::vector<Option> others) {
  std::vector<Option> options = {
      {"--source", "PATH", "The checkpoint to load from; a plan names its own", &source},
      {"--target", "PATH", "The new model: a checkpoint, .meta, graph.pbtxt or SavedModel",
       &target},
      {"--plan", "FILE", "Use a plan saved from the window", &plan},
      {"--settings", "FILE", "Select exactly what TensorFlow would with these settings", &settings},
      {"--match", "REGEX", "Only weights whose key or name matches", &matches},
      {"--exclude", "REGEX", "Skip weights whose key or name matches", &excludes},
      {"--rename", "SOURCE=TARGET", "A scope or variable that has another name in the target",
       &renames},
      {"--link", "SOURCE=TARGET",
       "Like --rename, but across frameworks, and also selects the target's scope", &links},
      {"--auto", "", "Pair what is left by name, shape and order, across frameworks", &auto_match},
      {"--after-flatten", "NAME=CHANNELS",
       "Reorder the inputs of a dense layer that follows a flatten", &flattens},
      {"--cast", "", "Convert values to the target's dtype", &casts},
      PairOption(pair, "auto"),
      {"--only-fitting", "", "Skip variables that are missing or differ in shape or dtype",
       &only_fitting},
      {"--with-optimizer", "", "Also load the selected weights' slots and the optimizer's counters",
       &with_optimizer},
      {"--with-step", "", "Also load global_step", &with_step},
      {"--steps-to-live", "N", "Warn of what eviction by age will do to keyed tables",
       &steps_to_live}};
  std::ranges::move(others, std::back_inserter(options));
  options.push_back(JsonOption(json));
  return options;
}

bool WarmStartOptions::HasSelection() const { return plan || settings || HasFlags(*this); }

absl::StatusOr<Mapping> ResolveOptions(const WarmStartOptions& options,
                                       const std::optional<std::string>& form, Console& console) {
  CKPT_ASSIGN_OR_RETURN(Plan plan, PlanOf(options));
  if (options.steps_to_live < 0)
    return absl::InvalidArgumentError("--steps-to-live cannot be negative");
  if (options.steps_to_live > 0) plan.steps_to_live = options.steps_to_live;
  plan.form = form.value_or(plan.form);
  if (options.pair) {
    CKPT_ASSIGN_OR_RETURN(plan.pair_by, PairByNamed(*options.pair));
  }
  if (options.target) plan.target = *options.target;
  if (options.source) {
    plan.sources.resize(std::max<size_t>(1, plan.sources.size()));
    plan.sources.front() = *options.source;
  }
  if (plan.sources.empty())
    return absl::InvalidArgumentError("--source is required, unless a --plan names one");

  Inputs inputs;
  for (const std::filesystem::path& path : plan.sources) {
    CKPT_ASSIGN_OR_RETURN(inputs.sources.emplace_back(), OpenSide(path, console));
    CKPT_RETURN_IF_ERROR(inputs.sources.back()->CheckHasValues());
  }
  if (!plan.target.empty()) {
    CKPT_ASSIGN_OR_RETURN(inputs.named_target, OpenSide(plan.target, console));
  }
  for (Rule& rule : std::span(plan.rules).first(options.renames.size())) {
    Rename fitted = ResolveAmbiguousRename({rule.subject, rule.new_name}, *inputs.sources.front());
    rule.subject = std::move(fitted.from);
    rule.new_name = std::move(fitted.to);
  }
  VocabularyCache vocabularies;
  return Resolve(std::move(plan), std::move(inputs), vocabularies);
}

absl::StatusOr<std::vector<Notice>> WarningsOf(const Mapping& mapping) {
  CKPT_ASSIGN_OR_RETURN(std::vector<Notice> notices, NoticesOf(mapping));
  std::erase_if(notices, [](const Notice& notice) {
    return notice.severity == Severity::kError || notice.kind == "unused_source";
  });
  return notices;
}

}  // namespace ckptscope::cli
