#include <algorithm>

#include "app/cli/editing.h"

namespace ckptscope::cli {
namespace {

struct AverageArguments {
  std::vector<std::string> paths;
  std::optional<std::string> weights;
  EditOptions edit;
};

Outcome RunAverage(const AverageArguments& options, Console& console) {
  if (options.paths.empty())
    return absl::InvalidArgumentError("give the paths of the saves to average");
  Step step{.action = Step::Action::kAverage,
            .files = {options.paths.begin(), options.paths.end() - 1}};
  CKPT_ASSIGN_OR_RETURN(step.weights, ParseWeights(options.weights.value_or("")));
  return RunRecipe(options.paths.back(), {step}, {}, options.edit, console);
}

}  // namespace

Command AverageCommand() {
  const auto options = std::make_shared<AverageArguments>();
  Command command{
      .name = "average",
      .summary = "Write the mean of several saves",
      .details = R"(Every floating-point array, slots included, is summed in double and keeps its
dtype. Scalars, integers and strings come from the last PATH, as do a table's ids.

Example:
  ckpt average run/model.ckpt-{800,900,1000} --weights 1,2,3 -o mean/model.ckpt)",
      .options = {{"PATH", "", "The saves, the newest last", &options->paths},
                  {"--weights", "A,B,...", "One weight per save; the weights need not sum to 1",
                   &options->weights}},
      .run = [options](Console& console) { return RunAverage(*options, console); }};
  std::ranges::copy(options->edit.Declare(), std::back_inserter(command.options));
  return command;
}

}  // namespace ckptscope::cli
