
#include <set>

#include <fmt/format.h>

#include "app/cli/progress_line.h"
#include "app/cli/text_table.h"
#include "app/cli/warm_start_inputs.h"
#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/compare/history/history.h"
#include "core/warmstart/audit.h"

namespace ckptscope::cli {
namespace {

struct AuditArguments {
  WarmStartOptions shared;
  std::optional<std::string> close_below;
};

void PrintAuditJson(const Audit& audit, Console& console) {
  JsonWriter json(console.sink());
  json.BeginObject().Key("variables").BeginArray();
  std::set<std::string_view> keys;
  for (const AuditEntry& entry : audit.entries) keys.insert(entry.key);
  for (const AuditEntry& entry : audit.entries) {
    // The run may use the key of a variable that only the source has for another variable.
    const std::string unused =
        (keys.contains(entry.source_key) ? "source:" : "") + entry.source_key;
    json.BeginObject().Key("key").String(entry.key.empty() ? unused : entry.key);
    if (!entry.source_key.empty()) json.Key("source_key").String(entry.source_key);
    if (entry.evidence) json.Key("paired_by").String(PairedByName(*entry.evidence));
    json.Key("role").String(RoleName(entry.role)).Key("status").String(VerdictName(entry.verdict));
    if (entry.relative_l2) json.Key("relative_l2").Number(*entry.relative_l2);
    if (!entry.detail.empty()) json.Key("detail").String(entry.detail);
    if (entry.was_planned)
      json.Key("planned").Bool(*entry.was_planned).Key("surprise").Bool(entry.is_unexpected);
    json.EndObject();
  }
  json.EndArray().Key("notes").BeginArray();
  for (const std::string& caveat : audit.caveats) json.String(caveat);
  json.EndArray().EndObject();
}

void PrintAuditText(const Audit& audit, Console& console) {
  TextTable table({{"VARIABLE"},
                   {"ROLE"},
                   {"STATUS"},
                   {"RELATIVE L2", TextTable::Align::kRight},
                   {"PAIRED BY"},
                   {""}});
  for (const AuditEntry& entry : audit.entries) {
    const char* surprise = entry.was_planned == true ? "should have loaded! " : "should be fresh! ";
    table.AddRow({entry.key.empty() ? entry.source_key : entry.key, RoleTitle(entry.role),

                  std::string(VerdictName(entry.verdict)),
                  entry.relative_l2 ? FormatRounded(*entry.relative_l2) : "",
                  entry.evidence ? PairedByTitle(*entry.evidence) : "",
                  (entry.is_unexpected ? surprise : "") + entry.detail});
  }
  table.Print(console);
  console.Print(fmt::format("\n{}\n", audit.Summary()));
}

// A folder resolves to its latest save, but the first save shows best what a warm start loaded.
void ReportEarlierSave(const std::string& path, const Save& audited, Console& console) {
  if (!IsFolder(path)) return;
  // The note is only advice, so a folder that cannot be listed does without it.
  const std::vector<Save> saves = SavesOfRun(audited).value_or(std::vector<Save>());
  if (saves.empty() || saves.front() == audited) return;
  console.Report(
      fmt::format("note: this audits {}, the latest save. An earlier one, {}, is nearer to the "
                  "warm start; name it with --target.",
                  audited.address.name(), saves.front().address.text()));
}

Outcome RunAudit(const AuditArguments& options, Console& console) {
  AuditOptions how{.checks_against_plan = options.shared.HasSelection()};
  if (options.close_below) {
    CKPT_ASSIGN_OR_RETURN(how.close_below, ParseNonNegative("--close", *options.close_below));
  }
  if (!options.shared.target)
    return absl::InvalidArgumentError("--target must name the new run's first save");
  CKPT_ASSIGN_OR_RETURN(const Mapping mapping,
                        ResolveOptions(options.shared, std::nullopt, console));
  CKPT_RETURN_IF_ERROR(mapping.target().CheckHasValues());
  for (const RuleOutcome& outcome : mapping.outcomes) CKPT_RETURN_IF_ERROR(outcome.status);
  CKPT_ASSIGN_OR_RETURN(const Audit audit,
                        AuditWarmStart(mapping, how, ProgressLine(console, "Comparing").work()));
  ReportEarlierSave(*options.shared.target, mapping.target().model().save(), console);
  for (const std::string& caveat : audit.caveats) console.Report("note: " + caveat);
  (options.shared.json ? PrintAuditJson : PrintAuditText)(audit, console);
  return audit.UnexpectedCount() + audit.Count(Verdict::kUnreadable) > 0 ? Exit::kDoneWithProblems
                                                                         : Exit::kDone;
}

}  // namespace

Command WarmStartAuditCommand() {
  const auto options = std::make_shared<AuditArguments>();
  return {
      .name = "warm-start audit",
      .summary = "Show which variables a new run's first save loaded from the source",
      .details =
          R"(Here --target is the run's first save, since a graph holds no values. Each variable is
exact, close (loaded, then trained), different, absent or unreadable. With a selection,
variables that contradict it are marked and make the exit status 1.

Examples:
  ckpt warm-start audit --source runs/base --target runs/new/model.ckpt-0
  ckpt warm-start audit --plan stage2.json --target runs/new/model.ckpt-100)",
      .options = options->shared.Declare(
          {{"--close", "X", "The relative L2 below which values are close (0.5)",
            &options->close_below}}),
      .run = [options](Console& console) { return RunAudit(*options, console); }};
}

}  // namespace ckptscope::cli
