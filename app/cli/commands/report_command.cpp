#include <algorithm>

#include "app/cli/command.h"
#include "app/cli/compare_inputs.h"
#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/model/locate.h"
#include "core/report/html_report.h"
#include "core/storage/storage.h"

namespace ckptscope::cli {
namespace {

struct ReportArguments {
  std::string path;
  std::optional<std::string> with;
  std::string output;
  bool json = false;
};

// A folder of several saves stands for the run, unless it is one of those saves itself.
bool NamesRun(const std::string& path) {
  const absl::StatusOr<Location> location = Locate(path);
  return location.ok() && location->saves.size() > 1 && !location->is_ambiguous && IsFolder(path) &&
         std::ranges::none_of(location->saves,
                              [&](const Save& save) { return IsSameFile(save.address, path); });
}

absl::Status WriteReport(const ReportArguments& options, Console& console) {
  if (options.with) {
    CKPT_ASSIGN_OR_RETURN(
        const Comparison comparison,
        OpenComparison({.a = options.path, .b = *options.with, .by_name = true}, console));
    return WriteComparisonReport(comparison, std::nullopt, options.output,
                                 ProgressLine(console, "Comparing").work());
  }
  if (NamesRun(options.path)) {
    CKPT_ASSIGN_OR_RETURN(const History history, ReadRun(options.path, console));
    return WriteRunReport(history, options.output, ProgressLine(console, "Checking").work());
  }
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  return WriteCheckpointReport(*input.model, options.output,
                               ProgressLine(console, "Checking").work());
}

}  // namespace

Command ReportCommand() {
  const auto options = std::make_shared<ReportArguments>();
  return {
      .name = "report",
      .summary = "Write one HTML page about a checkpoint, a run or a comparison",
      .details = R"(The page holds the verdict, the findings, the layer map and the main plots, and
loads nothing else. The exit status is 0 once it is written, whatever it says.

Examples:
  ckpt report runs/diverged -o diverged.html
  ckpt report runs/base --with runs/tuned -o tuning.html)",
      .options = {PathOption(options->path),
                  {"--with", "B", "Compare PATH with this checkpoint", &options->with},
                  {"-o,--output", "FILE", "The .html file to write", &options->output},
                  JsonOption(options->json)},
      .run = [options](Console& console) -> Outcome {
        CKPT_RETURN_IF_ERROR(WriteReport(*options, console));
        if (options->json) {
          JsonWriter(console.sink()).BeginObject().Key("file").String(options->output).EndObject();
        } else {
          console.Print("Wrote " + Printable(options->output) + '\n');
        }
        return Exit::kDone;
      }};
}

}  // namespace ckptscope::cli
