#include <fmt/format.h>

#include "app/cli/interruption.h"
#include "app/cli/progress_line.h"
#include "app/cli/warm_start_inputs.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/warmstart/exports.h"

namespace ckptscope::cli {
namespace {

struct WarmStartArguments {
  WarmStartOptions shared;
  std::optional<std::string> form;
  std::string output;
  bool force = false;
};

// A slip in one of these would otherwise load something else in silence.
absl::Status CheckOptionsReach(const WarmStartArguments& options, const Mapping& mapping) {
  if (options.shared.plan || options.shared.settings) return absl::OkStatus();
  for (size_t i = 0; i < mapping.outcomes.size(); ++i) {
    const Rule& rule = mapping.plan.rules[i];
    CKPT_RETURN_IF_ERROR(mapping.outcomes[i].status);
    if (mapping.outcomes[i].reached > 0 || rule.action != Rule::Action::kRename) continue;
    return absl::NotFoundError(fmt::format(
        "--rename {} pairs no variable of the source with one of the target{}",
        Quoted(rule.subject + "=" + rule.new_name),
        options.shared.target ? "" : "; without --target, that has the source's names"));
  }
  absl::Status sound = mapping.CheckSound();
  if (!absl::IsFailedPrecondition(sound)) return sound;
  return absl::FailedPreconditionError(MessageOf(sound) +
                                       "; see --rename, --exclude and --only-fitting");
}

Outcome RunWarmStart(const WarmStartArguments& options, Console& console) {
  std::optional<Form> form;
  if (options.form) {
    CKPT_ASSIGN_OR_RETURN(form, FormNamed(*options.form));
  } else if (!options.shared.plan) {
    return absl::InvalidArgumentError("--as is required, unless a --plan names a form");
  }
  CKPT_ASSIGN_OR_RETURN(const Mapping mapping, ResolveOptions(options.shared, form, console));
  CKPT_RETURN_IF_ERROR(CheckOptionsReach(options, mapping));
  CKPT_ASSIGN_OR_RETURN(const std::vector<Notice> warnings, WarningsOf(mapping));
  const ExportTo to{options.output,
                    options.force,
                    {options.shared.plan.value_or(""), options.shared.settings.value_or("")}};
  const auto notes = ExportWarmStart(
      mapping, to, Interruption().Stopping(ProgressLine(console, "Writing").work()));
  if (absl::IsAlreadyExists(notes.status()))
    return absl::AlreadyExistsError(MessageOf(notes.status()) + "; --force replaces it");
  CKPT_RETURN_IF_ERROR(notes.status());

  for (const Notice& warning : warnings) {
    // The notes say that too.
    if (warning.kind != "left_out")
      console.Report(fmt::format("{}: {}", SeverityName(warning.severity), warning.message));
  }
  for (const std::string& note : *notes) console.Report("note: " + note);
  const int64_t loaded = std::ssize(mapping.LoadedItems());
  if (options.shared.json) {
    JsonWriter json(console.sink());
    json.BeginObject()
        .Key("output")
        .String(options.output)
        .Key("form")
        .String(FormName(mapping.plan.form));
    json.Key("variables").Integer(loaded).Key("notes").BeginArray();
    for (const std::string& note : *notes) json.String(note);
    json.EndArray().EndObject();
  } else {
    console.Print(fmt::format("Wrote {}, which loads {}\n", Printable(options.output),
                              Counted(loaded, "variable")));
  }
  return Exit::kDone;
}

}  // namespace

Command WarmStartExportCommand() {
  const auto options = std::make_shared<WarmStartArguments>();
  return {
      .name = "warm-start export",
      .summary = "Write a warm start as code, or as a ready checkpoint",
      .details = R"(With no selection, every weight and moving statistic loads. With no target, it
has the source's names and shapes. The forms are:
  warm-start, assignment-map  a module with warm_start(), for a built graph
  saver                       a module with warm_start(session); it loads tables too
  estimator                   a module with SETTINGS
  keras                       a module with warm_start(model)
  patterns                    a JSON list for vars_to_warm_start
  checkpoint                  the target, with the selected values of the source

Examples:
  ckpt warm-start export --source runs/base --exclude head/ --as keras -o warm.py
  ckpt warm-start export --source runs/base --target runs/new --rename encoder=tower \
      --only-fitting --as checkpoint -o runs/warm/model.ckpt-0)",
      .options = options->shared.Declare(
          {{"--as", "FORM", "What to write", &options->form},
           {"-o,--output", "OUT", "The file, or a checkpoint's prefix", &options->output},
           {"--force", "", "Replace a checkpoint that has this prefix", &options->force}}),
      .run = [options](Console& console) { return RunWarmStart(*options, console); }};
}

}  // namespace ckptscope::cli
