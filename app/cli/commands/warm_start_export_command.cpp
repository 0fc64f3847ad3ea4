#include <fmt/format.h>

#include "app/cli/interruption.h"
#include "app/cli/output_options.h"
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
  OutputOptions how;
};

// Fails if a selection option is wrong, since a typo would silently load the wrong variables.
absl::Status CheckSelectionOptions(const WarmStartArguments& options, const Mapping& mapping) {
  if (options.shared.plan || options.shared.settings) return absl::OkStatus();
  for (size_t i = 0; i < mapping.outcomes.size(); ++i) {
    const Rule& rule = mapping.plan.rules[i];
    CKPT_RETURN_IF_ERROR(mapping.outcomes[i].status);
    if (mapping.outcomes[i].reached > 0 ||
        (rule.action != Rule::Action::kRename && rule.action != Rule::Action::kLink))
      continue;
    return absl::NotFoundError(fmt::format(
        "{} {} pairs no variable of the source with one of the target{}",
        rule.action == Rule::Action::kLink ? "--link" : "--rename",
        Quoted(rule.subject + "=" + rule.new_name),
        options.shared.target ? "" : "; without --target, the target has the source's names"));
  }
  absl::Status status = mapping.CheckExportable();
  if (!absl::IsFailedPrecondition(status)) return status;
  return absl::FailedPreconditionError(
      MessageOf(status) + "; see --rename, --auto, --cast, --exclude and --only-fitting");
}

std::string ListForms() {
  std::string lines;
  for (const WarmStartForm* form : AllForms())
    lines += fmt::format("  {:16}{}\n", form->name, form->summary);
  return lines;
}

Outcome RunWarmStart(const WarmStartArguments& options, Console& console) {
  if (options.form) {
    CKPT_RETURN_IF_ERROR(FormNamed(*options.form).status());
  } else if (!options.shared.plan) {
    return absl::InvalidArgumentError("--as is required, unless a --plan names a form");
  }
  CKPT_ASSIGN_OR_RETURN(const Mapping mapping,
                        ResolveOptions(options.shared, options.form, console));
  CKPT_RETURN_IF_ERROR(CheckSelectionOptions(options, mapping));
  CKPT_ASSIGN_OR_RETURN(const std::vector<Notice> warnings, WarningsOf(mapping));
  CKPT_ASSIGN_OR_RETURN(Destination to, options.how.DestinationAt(options.output));
  to.other_inputs = {options.shared.plan.value_or(""), options.shared.settings.value_or("")};
  const auto saved = ExportWarmStart(
      mapping, to, Interruption().Stopping(ProgressLine(console, "Writing").work()));
  if (absl::IsAlreadyExists(saved.status()))
    return absl::AlreadyExistsError(MessageOf(saved.status()) + "; --force replaces it");
  CKPT_RETURN_IF_ERROR(saved.status());

  for (const Notice& warning : warnings) {
    // The notes below already report left-out variables.
    if (warning.kind != "left_out")
      console.Report(fmt::format("{}: {}", SeverityName(warning.severity), warning.message));
  }
  for (const std::string& note : saved->notes) console.Report("note: " + note);
  const int64_t loaded = std::ssize(mapping.LoadedItems());
  if (options.shared.json) {
    JsonWriter json(console.sink());
    json.BeginObject().Key("output").String(options.output).Key("form").String(mapping.plan.form);
    json.Key("variables").Integer(loaded).Key("notes").BeginArray();
    for (const std::string& note : saved->notes) json.String(note);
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
  std::vector<Option> own = {
      {"--as", "FORM", "What to write", &options->form},
      {"-o,--output", "OUT", "The file, or a checkpoint's prefix or folder", &options->output}};
  std::ranges::move(options->how.Declare(), std::back_inserter(own));
  return {
      .name = "warm-start export",
      .summary = "Write a warm start as code, or as a ready checkpoint",
      .details = R"(With no selection, every weight and moving statistic loads. With no --target,
the source's names and shapes are used. The forms are:
)" + ListForms() +
                 R"(
Examples:
  ckpt warm-start export --source runs/base --exclude head/ --as keras -o warm.py
  ckpt warm-start export --source runs/base --target runs/new --rename encoder=tower \
      --only-fitting --as checkpoint -o runs/warm/model.ckpt-0)",
      .options = options->shared.Declare(std::move(own)),
      .run = [options](Console& console) { return RunWarmStart(*options, console); }};
}

}  // namespace ckptscope::cli
