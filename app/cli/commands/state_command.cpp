#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/cli/interruption.h"
#include "app/cli/open_input.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/output/run_state.h"

namespace ckptscope::cli {
namespace {

struct StateArguments {
  std::string path;
  bool write = false;
  bool json = false;
};

Outcome RunState(const StateArguments& options, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  CKPT_ASSIGN_OR_RETURN(const StateRewrite rewrite, PlanStateRewrite(input.model->save()));
  if (!options.json) console.Print(rewrite.new_text);
  const std::string file = rewrite.file;
  const bool is_current = rewrite.new_text == rewrite.old_text;
  if (is_current) {
    console.Report(file + " already has this content");
  } else if (options.write) {
    const Interruption defer_signals;
    CKPT_ASSIGN_OR_RETURN(const std::filesystem::path backup, WriteState(rewrite));
    console.Report(fmt::format("wrote {}{}", file,
                               backup.empty() ? "" : "; the old one is " + backup.string()));
  } else {
    console.Report("use --write to save this to " + file);
  }
  if (options.json) {
    JsonWriter json(console.sink());
    json.BeginObject().Key("file").String(file).Key("text").String(rewrite.new_text);
    json.Key("differed")
        .Bool(!is_current)
        .Key("written")
        .Bool(!is_current && options.write)
        .EndObject();
  }
  return Exit::kDone;
}

}  // namespace

Command StateCommand() {
  const auto options = std::make_shared<StateArguments>();
  return {.name = "state",
          .summary = "Rewrite a run's \"checkpoint\" file",
          .details =
              R"(PATH becomes the latest save, from which training resumes. Paths become relative,
and missing saves are removed. Without --write, the new text is only printed.

Examples:
  ckpt state moved_run --write
  ckpt state run/model.ckpt-800 --write)",
          .options = {PathOption(options->path),
                      {"--write", "", "Write the file, and keep a backup of the old file",
                       &options->write},
                      JsonOption(options->json)},
          .run = [options](Console& console) { return RunState(*options, console); }};
}

}  // namespace ckptscope::cli
