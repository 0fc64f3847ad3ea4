#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/cli/interruption.h"
#include "app/cli/open_input.h"
#include "core/base/text.h"
#include "core/edit/run_state.h"

namespace ckptscope::cli {
namespace {

struct StateArguments {
  std::string path;
  bool write = false;
};

Outcome RunState(const StateArguments& options, Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(options.path, console));
  CKPT_ASSIGN_OR_RETURN(const StateRewrite rewrite, PlanStateRewrite(input.model->save()));
  console.Print(rewrite.new_text);
  const std::string file = rewrite.file;
  if (rewrite.new_text == rewrite.old_text) {
    console.Report(file + " says this already");
  } else if (options.write) {
    const Interruption waits_for_the_file;
    CKPT_ASSIGN_OR_RETURN(const std::filesystem::path backup, WriteState(rewrite));
    console.Report(fmt::format("wrote {}{}", file,
                               backup.empty() ? "" : "; the old one is " + backup.string()));
  } else {
    console.Report("--write puts this in " + file);
  }
  return Exit::kDone;
}

}  // namespace

Command StateCommand() {
  const auto options = std::make_shared<StateArguments>();
  return {
      .name = "state",
      .summary = "Rewrite a run's \"checkpoint\" file",
      .details = R"(PATH becomes the latest save, from which the run goes on. Paths become relative,
and saves that are gone leave the list. Without --write it only shows the new text.

Examples:
  ckpt state moved_run --write
  ckpt state run/model.ckpt-800 --write)",
      .options = {PathOption(options->path),
                  {"--write", "", "Write it, and keep the old file beside it", &options->write}},
      .run = [options](Console& console) { return RunState(*options, console); }};
}

}  // namespace ckptscope::cli
