#include "core/edit/recipe_file.h"

#include <fmt/format.h>
#include <recipe.pb.h>

#include "core/base/text.h"
#include "core/output/output.h"
#include "core/storage/json_file.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

constexpr JsonKind kRecipe{"recipe", "recipe_version", 2};
constexpr int64_t kLargestFile = 16 << 20;

absl::StatusOr<Step> StepOf(const stored::Recipe::Step& written, const fs::path& folder) {
  Step step{.subject = {written.name()},
            .value = written.value(),
            .cells = written.cells(),
            .axis = written.axis(),
            .fill = written.fill(),
            .seed = written.seed(),
            .interleaved = written.interleaved(),
            .weights = {written.weights().begin(), written.weights().end()},
            .clamps = written.clamps()};
  CKPT_ASSIGN_OR_RETURN(step.action, ActionNamed(written.action()));
  if (written.has_key()) step.subject = {written.key(), Subject::By::kKey};
  if (written.has_pattern()) step.subject = {written.pattern(), Subject::By::kPattern};
  for (const std::string& file : written.files()) step.files.push_back(StoredPath(file, folder));
  return step;
}

void Store(const Step& step, const fs::path& folder, stored::Recipe::Step& out) {
  out.set_action(std::string(ActionName(step.action)));
  if (!step.subject.text.empty()) out.set_name(step.subject.text);
  if (step.subject.by == Subject::By::kKey) out.set_key(step.subject.text);
  if (step.subject.by == Subject::By::kPattern) out.set_pattern(step.subject.text);
  out.set_value(step.value);
  out.set_cells(step.cells);
  out.set_axis(step.axis);
  out.set_fill(step.fill);
  out.set_seed(step.seed);
  out.set_interleaved(step.interleaved);
  out.set_clamps(step.clamps);
  for (const fs::path& file : step.files) out.add_files(PathToStore(file, folder));
  for (const double weight : step.weights) out.add_weights(weight);
}

}  // namespace

absl::StatusOr<Recipe> ParseRecipe(std::string_view text, const fs::path& folder) {
  stored::Recipe read;
  CKPT_RETURN_IF_ERROR(ParseVersioned(NormalizeTextFile(std::string(text)), kRecipe, read));
  Recipe recipe;
  for (const stored::Recipe::Step& written : read.steps()) {
    absl::StatusOr<Step> step = StepOf(written, folder);
    if (!step.ok()) return WithContext(step.status(), fmt::format("step {}", recipe.size() + 1));
    recipe.push_back(*std::move(step));
  }
  return recipe;
}

absl::StatusOr<std::string> RecipeText(const Recipe& recipe, const fs::path& folder) {
  stored::Recipe out;
  // Write the oldest version that can hold the recipe, so that earlier releases can open most
  // recipes.
  const auto is_new = [](const Step& step) {
    return step.action >= Step::Action::kTranspose || step.clamps || step.fill.starts_with("copy:");
  };
  out.set_recipe_version(std::ranges::any_of(recipe, is_new) ? 2 : 1);
  for (const Step& step : recipe) Store(step, folder, *out.add_steps());
  return PrintJson(out);
}

absl::StatusOr<Recipe> ReadRecipe(const fs::path& path) {
  CKPT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(path, kLargestFile));
  absl::StatusOr<Recipe> recipe = ParseRecipe(bytes, FolderOfFile(path));
  if (!recipe.ok()) return WithContext(recipe.status(), path.string());
  return recipe;
}

absl::Status WriteRecipe(const Recipe& recipe, const fs::path& path, InputFiles inputs) {
  const absl::StatusOr<std::string> text = RecipeText(recipe, FolderOfFile(path));
  if (!text.ok()) return WithContext(text.status(), "cannot write " + path.string());
  for (const Step& step : recipe) {
    for (const fs::path& file : step.files) {
      if (!IsFolder(file)) inputs.Add(file);
    }
  }
  return WriteOutput(path, *text, std::move(inputs));
}

}  // namespace ckptscope
