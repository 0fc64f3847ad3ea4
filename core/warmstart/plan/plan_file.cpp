#include "core/warmstart/plan/plan_file.h"

#include <cmath>

#include <fmt/format.h>
#include <plan.pb.h>

#include "core/base/text.h"
#include "core/output/output.h"
#include "core/storage/json_file.h"
#include "core/storage/storage.h"
#include "core/warmstart/plan/rules.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

constexpr JsonKind kPlan{"warm-start plan", "warm_start_plan_version", 2};
constexpr int64_t kLargestFile = 64 << 20;

absl::StatusOr<Rule> RuleOf(const stored::Plan::Rule& rule, const Plan& plan,
                            const fs::path& folder) {
  if (rule.action() == stored::Plan::Rule::no_action ||
      !stored::Plan::Rule::Action_IsValid(rule.action()) ||
      !stored::Plan::Rule::Fill_IsValid(rule.fill()) ||
      !stored::Plan::Rule::Api_IsValid(rule.api()))
    return absl::InvalidArgumentError("has no known action, fill or api");
  if (rule.source() >= plan.sources.size())
    return absl::InvalidArgumentError("uses a source that the plan does not list");
  if (!std::isfinite(rule.deviation()) || rule.deviation() < 0)
    return absl::InvalidArgumentError("has an impossible deviation");
  return Rule{.action = static_cast<Rule::Action>(rule.action()),
              .subject = rule.subject(),
              .source = rule.source(),
              .names_source = rule.names_source(),
              .new_name = rule.new_name(),
              .fill = {static_cast<Fill::Kind>(rule.fill()), rule.deviation()},
              .old_vocabulary = StoredPath(rule.old_vocabulary(), folder),
              .new_vocabulary = StoredPath(rule.new_vocabulary(), folder),
              .axis = rule.axis(),
              .api = static_cast<Api>(rule.api()),
              .folder = StoredPath(rule.folder(), folder),
              .forgives_errors = rule.forgives_errors(),
              .more_subjects = {rule.more_subjects().begin(), rule.more_subjects().end()}};
}

void Store(const Rule& rule, const fs::path& folder, stored::Plan::Rule& out) {
  out.set_action(static_cast<stored::Plan::Rule::Action>(rule.action));
  out.set_subject(rule.subject);
  out.set_source(static_cast<uint32_t>(rule.source));
  out.set_names_source(rule.names_source);
  out.set_new_name(rule.new_name);
  out.set_fill(static_cast<stored::Plan::Rule::Fill>(rule.fill.kind));
  out.set_deviation(rule.fill.deviation);
  out.set_old_vocabulary(PathToStore(rule.old_vocabulary, folder));
  out.set_new_vocabulary(PathToStore(rule.new_vocabulary, folder));
  out.set_axis(static_cast<uint32_t>(rule.axis));
  out.set_api(static_cast<stored::Plan::Rule::Api>(rule.api));
  out.set_folder(PathToStore(rule.folder, folder));
  out.set_forgives_errors(rule.forgives_errors);
  for (const std::string& name : rule.more_subjects) out.add_more_subjects(name);
}

absl::StatusOr<Plan> PlanOf(const std::string& text, const fs::path& folder) {
  stored::Plan read;
  CKPT_RETURN_IF_ERROR(ParseVersioned(text, kPlan, read));
  if (read.sources().empty()) return absl::InvalidArgumentError("it lists no sources");
  if (!stored::Plan::Carry_IsValid(read.optimizer()) ||
      !stored::Plan::Carry_IsValid(read.global_step()) || read.steps_to_live() < 0)
    return absl::InvalidArgumentError("its optimizer, global_step or steps_to_live is impossible");
  if (!stored::Plan::PairBy_IsValid(read.pair_by()))
    return absl::InvalidArgumentError("its pair_by must be automatic, name or key");
  Plan plan{.target = StoredPath(read.target(), folder),
            .optimizer = static_cast<Plan::Carry>(read.optimizer()),
            .global_step = static_cast<Plan::Carry>(read.global_step()),
            .steps_to_live = read.steps_to_live(),
            .pair_by = static_cast<PairBy>(read.pair_by())};
  if (!read.form().empty()) {
    CKPT_RETURN_IF_ERROR(FormNamed(read.form()).status());
    plan.form = read.form();
  }
  for (const std::string& source : read.sources())
    plan.sources.push_back(StoredPath(source, folder));
  for (const stored::Plan::Rule& written : read.rules()) {
    absl::StatusOr<Rule> rule = RuleOf(written, plan, folder);
    if (!rule.ok()) {
      return absl::InvalidArgumentError(
          fmt::format("rule {} {}", plan.rules.size() + 1, MessageOf(rule.status())));
    }
    plan.rules.push_back(*std::move(rule));
  }
  return plan;
}

}  // namespace

absl::StatusOr<Plan> ReadPlan(const fs::path& path) {
  CKPT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(path, kLargestFile));
  absl::StatusOr<Plan> plan = PlanOf(NormalizeTextFile(bytes), FolderOfFile(path));
  if (!plan.ok()) return WithContext(plan.status(), path.string());
  return plan;
}

absl::Status WritePlan(const Plan& plan, const fs::path& path, InputFiles inputs) {
  const fs::path folder = FolderOfFile(path);
  stored::Plan out;
  // Write the oldest version that can hold the plan, so that earlier releases can open most plans.
  const auto is_new = [](const Rule& rule) {
    return rule.action >= Rule::Action::kLink || rule.fill.kind == Fill::Kind::kMean ||
           !rule.more_subjects.empty();
  };
  out.set_warm_start_plan_version(plan.pair_by != PairBy::kAuto || plan.form == "torch" ||
                                          std::ranges::any_of(plan.rules, is_new)
                                      ? 2
                                      : 1);
  out.set_pair_by(static_cast<stored::Plan::PairBy>(plan.pair_by));
  for (const fs::path& source : plan.sources) out.add_sources(PathToStore(source, folder));
  out.set_target(PathToStore(plan.target, folder));
  for (const Rule& rule : plan.rules) Store(rule, folder, *out.add_rules());
  out.set_optimizer(static_cast<stored::Plan::Carry>(plan.optimizer));
  out.set_global_step(static_cast<stored::Plan::Carry>(plan.global_step));
  out.set_steps_to_live(plan.steps_to_live);
  out.set_form(plan.form);

  const absl::StatusOr<std::string> text = PrintJson(out);
  if (!text.ok()) return WithContext(text.status(), "cannot write " + path.string());
  return WriteOutput(path, *text, std::move(inputs));
}

absl::StatusOr<Plan> ReadSettingsAsPlan(const fs::path& path) {
  CKPT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(path, kLargestFile));
  const Rule rule{.subject = NormalizeTextFile(bytes), .folder = FolderOfFile(path)};
  const size_t start = rule.subject.find_first_not_of(" \t\n");
  if (start == std::string::npos) return absl::InvalidArgumentError(path.string() + " is empty");
  if (!IsText(rule.subject) || (path.extension() == ".json" && !IsCode(rule.subject)))
    return absl::InvalidArgumentError(path.string() + " holds no settings in JSON or Python");
  const absl::StatusOr<Settings> settings = ParseSettings(rule.subject, rule.api, rule.folder);
  if (!settings.ok()) return WithContext(settings.status(), path.string());
  Plan plan{.steps_to_live = settings->steps_to_live};
  plan.Paste(rule);
  return plan;
}

}  // namespace ckptscope
