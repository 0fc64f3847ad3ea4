#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "app/cli/command.h"
#include "app/cli/compare_inputs.h"
#include "app/cli/progress_line.h"
#include "app/cli/text_table.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/summaries/summaries.h"

namespace ckptscope::cli {
namespace {

struct ScanArguments {
  std::string path;
  std::string output;
  std::optional<std::string> part;
  std::vector<std::string> saves;
  bool is_dry = false;
  bool json = false;
};

absl::StatusOr<std::vector<size_t>> ChooseSaves(const ScanArguments& options,
                                                std::span<const Save> run) {
  const std::pair<std::string, std::string> words =
      absl::StrSplit(options.part.value_or("1/1"), absl::MaxSplits('/', 1));
  uint32_t part = 0;
  uint32_t parts = 0;
  if (!absl::SimpleAtoi(words.first, &part) || !absl::SimpleAtoi(words.second, &parts) ||
      part < 1 || part > parts)
    return absl::InvalidArgumentError("--part takes I/N, with I from 1 to N");
  const auto name_of = [](const Save& save) { return save.address.name(); };
  for (const std::string& name : options.saves) {
    if (std::ranges::count(run, name, name_of) == 0)
      return absl::NotFoundError(fmt::format("{} has no save {}", options.path, Quoted(name)));
  }
  std::vector<size_t> chosen;
  for (size_t i = (part - 1) * run.size() / parts; i < part * run.size() / parts; ++i) {
    if (options.saves.empty() || std::ranges::count(options.saves, name_of(run[i])) > 0)
      chosen.push_back(i);
  }
  return chosen;
}

void PrintScanned(std::span<const ScannedSave> saves, bool is_json, Console& console) {
  constexpr std::array kStatuses = {"current", "scanned", "unscanned"};
  const auto status_of = [&](const ScannedSave& save) {
    return kStatuses.at(static_cast<size_t>(save.status));
  };
  if (!is_json) {
    TextTable table({{"SAVE"}, {"STATUS"}, {"ERROR"}});
    for (const ScannedSave& save : saves)
      table.AddRow({save.address.name(), status_of(save), MessageOf(save.damage)});
    table.Print(console);
    return;
  }
  JsonWriter json(console.sink());
  json.BeginObject().Key("saves").BeginArray();
  for (const ScannedSave& save : saves) {
    json.BeginObject()
        .Key("prefix")
        .String(save.address.text())
        .Key("status")
        .String(status_of(save));
    if (!save.damage.ok()) json.Key("error").String(MessageOf(save.damage));
    json.EndObject();
  }
  json.EndArray().EndObject();
}

Outcome RunScan(const ScanArguments& options, Console& console) {
  ScanRequest request{.folder = options.output, .is_dry = options.is_dry};
  if (options.output.empty() || Address(options.output).is_remote())
    return absl::InvalidArgumentError("-o takes a folder on this machine");
  CKPT_ASSIGN_OR_RETURN(request.run, FindRun(options.path, console));
  if (request.run.front().format->holds_summaries)
    return absl::InvalidArgumentError(options.path + " holds summaries, not saves");
  CKPT_ASSIGN_OR_RETURN(request.chosen, ChooseSaves(options, request.run));
  CKPT_ASSIGN_OR_RETURN(const std::vector<ScannedSave> saves,
                        ScanRun(request, ProgressLine(console, "Scanning").work()));
  PrintScanned(saves, options.json, console);
  return std::ranges::all_of(saves, &absl::Status::ok, &ScannedSave::damage)
             ? Exit::kDone
             : Exit::kDoneWithProblems;
}

}  // namespace

Command ScanCommand() {
  const auto options = std::make_shared<ScanArguments>();
  return {
      .name = "scan",
      .summary = "Write a small summary of each save, so that a run is read only once",
      .details = R"(A save whose summary is current is not read again. "ckpt history" and the window
open DIR by itself, also after the saves are deleted. A damaged save makes the
exit status 1, while NaN does not.

Examples:
  ckpt scan s3://runs/baseline -o summaries
  ckpt scan /data/run -o summaries --part $SLURM_ARRAY_TASK_ID/8)",
      .options = {{"RUN_FOLDER", "", "The folder of the saves", &options->path},
                  {"-o,--output", "DIR", "The folder of the summaries", &options->output},
                  {"--part", "I/N", "Only the I-th of N stretches of the run", &options->part},
                  {"--save", "NAME", "Only this save", &options->saves},
                  {"--dry-run", "", "Only list which saves lack a current summary",
                   &options->is_dry},
                  JsonOption(options->json)},
      .run = [options](Console& console) { return RunScan(*options, console); }};
}

}  // namespace ckptscope::cli
