
#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/cli/interruption.h"
#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/output/array_writer.h"
#include "core/output/export.h"

namespace ckptscope::cli {
namespace {

struct ExportArguments {
  std::string path;
  std::string output;
  std::optional<std::string> match;
  bool trainable = false;
  bool names = false;
  bool json = false;
};

Outcome RunExport(const ExportArguments& options, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  const bool is_complete = input.checkpoint->is_listing_complete();
  if (!is_complete || !input.model->description().problems.empty()) input.ReportProblems(console);
  ExportRequest request{.uses_own_names = options.names, .path = options.output};
  CKPT_ASSIGN_OR_RETURN(request.tensors, input.Select(options.match));
  if (options.trainable) CKPT_RETURN_IF_ERROR(input.KeepTrainable(request.tensors));
  CKPT_ASSIGN_OR_RETURN(const ExportReport report,
                        Export(*input.model, request,
                               Interruption().Stopping(ProgressLine(console, "Exporting").work())));

  for (const std::string& note : report.notes) console.Report(note);
  for (const std::string& what : report.left_out) console.Report("left out " + what);
  if (options.json) {
    JsonWriter json(console.sink());
    json.BeginObject()
        .Key("file")
        .String(options.output)
        .Key("arrays")
        .Integer(report.arrays)
        .Key("left_out")
        .Integer(std::ssize(report.left_out))
        .EndObject();
  } else {
    console.Print(fmt::format("Wrote {} to {}\n", Counted(report.arrays, "array"),
                              Printable(options.output)));
  }
  return report.left_out.empty() && is_complete ? Exit::kDone : Exit::kDoneWithProblems;
}

}  // namespace

Command ExportCommand() {
  const auto options = std::make_shared<ExportArguments>();
  return {
      .name = "export",
      .summary = "Write tensors to " + ArraySuffixes(),
      .details = R"(A keyed table is exported with its partitions joined, and its ids. A dtype that
the format lacks is widened without loss, or else left out, which makes the exit
status 1. The export fails if a tensor is damaged.

Examples:
  ckpt export saved_model --trainable --names -o weights.safetensors
  ckpt export runs/baseline --match 'embedding$' -o embedding.csv)",
      .options = {PathOption(options->path),
                  {"-o,--output", "FILE", "The file to write; its suffix gives the format",
                   &options->output},
                  MatchOption(options->match),
                  TrainableOption(options->trainable),
                  {"--names", "", "Name the arrays after the variables, not by key",
                   &options->names},
                  JsonOption(options->json)},
      .run = [options](Console& console) { return RunExport(*options, console); }};
}

}  // namespace ckptscope::cli
