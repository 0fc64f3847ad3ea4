#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/cli/command.h"
#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/findings/findings.h"

namespace ckptscope::cli {
namespace {

struct CheckArguments {
  std::string path;
  int most_ids = 100;
  bool json = false;
};

void PrintCheckJson(const Input& input, const std::vector<Finding>& findings, Console& console) {
  JsonWriter json(console.sink());
  json.BeginObject().Key("prefix").String(input.prefix()).Key("findings").BeginArray();
  for (const Finding& finding : findings) {
    json.BeginObject()
        .Key("kind")
        .String(finding.kind)
        .Key("severity")
        .String(SeverityName(finding.severity));
    json.Key("subject")
        .String(finding.subject)
        .Key("message")
        .String(finding.message)
        .Key("advice")
        .String(finding.advice);
    if (finding.first_cell) json.Key("index").Integers(*finding.first_cell);
    if (!finding.ids.empty()) {
      json.Key("ids").BeginArray();
      for (const std::string& id : finding.ids) json.String(id);
      json.EndArray();
    }
    json.EndObject();
  }
  json.EndArray().EndObject();
}

void PrintCheckText(const Input& input, const std::vector<Finding>& findings, Console& console) {
  constexpr size_t kIdsShown = 5;
  std::vector<std::string_view> advised;
  for (const Finding& finding : findings) {
    const bool names_subject =
        !finding.tensor && finding.message.find(finding.subject) != std::string::npos;
    console.Print(Printable(fmt::format("{}: {}{} [{}]", SeverityName(finding.severity),
                                        names_subject ? "" : finding.subject + ": ",
                                        finding.message, finding.kind)) +
                  '\n');
    if (!finding.ids.empty()) {
      const auto shown = std::span(finding.ids).first(std::min(kIdsShown, finding.ids.size()));
      console.Print(Printable(fmt::format("    ids: {}{}", fmt::join(shown, ", "),
                                          finding.ids.size() > kIdsShown ? ", …" : "")) +
                    '\n');
    }
    if (std::ranges::count(advised, finding.advice) > 0) continue;
    advised.emplace_back(finding.advice);
    console.Print("    " + finding.advice + '\n');
  }
  if (!input.checkpoint->has_checksums() && input.model->save().has_values)
    console.Print(fmt::format("{}\n", input.model->description().note_on_checksums));
  const auto count = [&](Severity severity) {
    return Counted(std::ranges::count(findings, severity, &Finding::severity),
                   SeverityName(severity));
  };
  console.Print(fmt::format("{}: {}, {}, {}\n", Printable(input.prefix()), count(Severity::kError),
                            count(Severity::kWarning), count(Severity::kNote)));
}

Outcome RunCheck(const CheckArguments& options, Console& console) {
  if (options.most_ids < 0) return absl::InvalidArgumentError("--max-ids cannot be negative");
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  if (input.model->format().holds_summaries) return HasNoValues(input.model->save());
  CKPT_ASSIGN_OR_RETURN(
      const std::vector<Finding> findings,
      CheckModel(*input.model, {.most_ids = static_cast<size_t>(options.most_ids)},
                 ProgressLine(console, "Checking").work()));
  (options.json ? PrintCheckJson : PrintCheckText)(input, findings, console);
  return std::ranges::count(findings, Severity::kError, &Finding::severity) > 0
             ? Exit::kDoneWithProblems
             : Exit::kDone;
}

}  // namespace

Command CheckCommand() {
  const auto options = std::make_shared<CheckArguments>();
  return {
      .name = "check",
      .summary = "Find problems in a checkpoint and suggest fixes",
      .details = R"(Reads everything: files, values, keyed tables and the optimizer's state. Only
errors make the exit status 1.

Examples:
  ckpt check runs/baseline
  ckpt check runs/baseline --json --max-ids 1000)",
      .options = {PathOption(options->path),
                  {"--max-ids", "N", "List at most N ids for a finding (100)", &options->most_ids},
                  JsonOption(options->json)},
      .run = [options](Console& console) { return RunCheck(*options, console); }};
}

}  // namespace ckptscope::cli
