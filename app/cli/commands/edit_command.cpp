#include <algorithm>

#include "app/cli/editing.h"
#include "app/cli/step_options.h"

namespace ckptscope::cli {
namespace {

struct EditArguments {
  std::string path;
  EditOptions edit;
  StepOptions steps;
};

}  // namespace

Command EditCommand() {
  const auto options = std::make_shared<EditArguments>();
  Command command{
      .name = "edit",
      .summary = "Write an edited copy of a checkpoint, or convert it",
      .details = R"(With no step it makes a verified copy. Slots, partitions and the object graph
follow their variable. Inputs are never modified, and no partial output is left.

NAME is a variable or a scope, by its name or key. FILL is a number, auto, mean,
normal:0.02, truncated_normal:0.02, uniform:0.05, glorot_uniform, he_normal or copy:K.

Examples:
  ckpt edit runs/a -o slim/model.ckpt --strip-optimizer --cast '.*=bfloat16'
  ckpt edit runs/a -o rgba/model.ckpt --resize conv1/kernel=4 --axis 2 --fill mean
  ckpt edit llama -o merged --merge-lora adapter --max-shard-size 2GB
  ckpt edit last.ckpt -o model.safetensors --strip-optimizer --rename state_dict=
  ckpt edit runs/b -o slim_b/model.ckpt --recipe slim.json)",
      .options = {PathOption(options->path)},
      .run = [options](Console& console) -> Outcome {
        CKPT_ASSIGN_OR_RETURN(const Recipe recipe, options->steps.recipe());
        return RunRecipe(options->path, recipe, options->steps.recipe_files(), options->edit,
                         console);
      }};
  std::ranges::copy(options->edit.Declare(), std::back_inserter(command.options));
  std::ranges::copy(options->steps.options(), std::back_inserter(command.options));
  return command;
}

}  // namespace ckptscope::cli
