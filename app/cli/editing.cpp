#include "app/cli/editing.h"

#include <fmt/format.h>

#include "app/cli/interruption.h"
#include "app/cli/open_input.h"
#include "app/cli/progress_line.h"
#include "app/cli/text_table.h"
#include "core/base/json_writer.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/edit/cast_report.h"
#include "core/edit/recipe_file.h"
#include "core/edit/save_revision.h"
#include "core/storage/folder_changes.h"
#include "core/storage/json_file.h"

namespace ckptscope::cli {
namespace {

struct Edited {
  Revision before;
  Revision after;
  std::vector<std::string> notes;
};

absl::Status WithHintOnLosses(const absl::Status& status) {
  const std::optional<Fault> fault = FaultOf(status);
  if (fault != Fault::kTruncated && fault != Fault::kMissingShard && fault != Fault::kDamagedIndex)
    return status;
  return {status.code(), MessageOf(status) + "; ckpt edit --drop-lost saves what is left"};
}

// A real save detects a cast overflow while writing, so only a dry run must check for overflows
// here.
absl::StatusOr<Revision> ApplyAndCheckCast(const Revision& base, const Step& step, bool is_dry_run,
                                           const Work& work) {
  CKPT_ASSIGN_OR_RETURN(Revision next, Apply(base, step, work));
  if (!is_dry_run || step.action != Step::Action::kCast) return next;
  CKPT_ASSIGN_OR_RETURN(const std::vector<CastLoss> losses, ReportCast(base, step, work));
  CKPT_RETURN_IF_ERROR(CheckNoOverflow(losses, step));
  next.notes.push_back(SummaryOf(losses));
  return next;
}

// In NAME=VALUE, the name may itself contain "=". Moves the split to the next "=", and returns
// false if there is none.
bool LengthenName(Step& step) {
  if (step.subject.by != Subject::By::kName) return false;
  if (step.action != Step::Action::kLoad || step.files.size() != 1)
    return MoveToNextEquals(step.subject.text, step.value);
  std::string file = step.files.front();
  const bool has_moved = MoveToNextEquals(step.subject.text, file);
  step.files.front() = file;
  return has_moved;
}

// Also corrects, in `recipe`, any step whose NAME=VALUE was split at the wrong "=".
absl::StatusOr<Edited> ApplyAll(const Input& input, Recipe& recipe, bool is_dry_run,
                                Console& console) {
  CKPT_ASSIGN_OR_RETURN(const Revision original, Revision::Of(input.model));
  if (recipe.empty() || recipe.front().action != Step::Action::kDropLost)
    CKPT_RETURN_IF_ERROR(WithHintOnLosses(original.gap));
  Edited edited{original, original};
  for (size_t i = 0; i < recipe.size(); ++i) {
    const auto apply = [&](const Step& step) {
      return ApplyAndCheckCast(edited.after, step, is_dry_run,
                               ProgressLine(console, "Preparing").work());
    };
    absl::StatusOr<Revision> next = apply(recipe[i]);
    for (Step longer = recipe[i]; !next.ok() && LengthenName(longer);) {
      absl::StatusOr<Revision> tried = apply(longer);
      if (absl::IsNotFound(tried.status())) continue;
      next = std::move(tried);
      recipe[i] = longer;
    }
    if (!next.ok())
      return WithContext(next.status(), fmt::format("{}: step {} ({})", input.prefix(), i + 1,
                                                    Describe(recipe[i])));
    edited.after = *std::move(next);
    edited.notes.insert(edited.notes.end(), edited.after.notes.begin(), edited.after.notes.end());
  }
  return edited;
}

// If `status` has this code, appends `hint`, which names the option that avoids the error.
absl::Status WithOptionHint(const absl::Status& status, absl::StatusCode code,
                            std::string_view hint) {
  return status.code() == code ? absl::Status(code, fmt::format("{}; {}", MessageOf(status), hint))
                               : status;
}

// Starts the recipe file before `save` runs, so that an unwritable recipe fails the whole edit.
absl::Status WriteRecipeAround(const Recipe& recipe, const std::filesystem::path& path,
                               InputFiles inputs, absl::FunctionRef<absl::Status()> save) {
  const auto write = [&](OutputFiles& files) {
    // The suffix ensures that the recipe is not a file of the edited checkpoint.
    if (path.extension() != ".json")
      return absl::InvalidArgumentError(path.string() +
                                        " is a recipe, so its name must end in .json");
    if (Exists(path) && !ReadRecipe(path).ok())
      return absl::InvalidArgumentError(path.string() + " exists, and is not a recipe");
    CKPT_ASSIGN_OR_RETURN(const std::string text, RecipeText(recipe, FolderOfFile(path)));
    CKPT_RETURN_IF_ERROR(files.Add(path, text));
    return save();
  };
  return WriteOutput({path, std::move(inputs), write});
}

void PrintJson(const Edited& edited, const std::optional<std::string>& output, Console& console) {
  constexpr std::array kKinds = {"renamed", "changed", "added", "dropped"};
  JsonWriter json(console.sink());
  json.BeginObject();
  if (output) json.Key("output").String(*output);
  json.Key("bytes_before")
      .Integer(edited.before.Bytes())
      .Key("bytes_after")
      .Integer(edited.after.Bytes());
  json.Key("changes").BeginArray();
  for (const TensorChange& change : ChangesBetween(edited.before, edited.after)) {
    json.BeginObject()
        .Key("key")
        .String(change.key())
        .Key("change")
        .String(kKinds.at(static_cast<size_t>(change.kind)));
    if (change.kind == TensorChange::Kind::kRenamed) json.Key("new_key").String(change.after.key);
    if (change.kind != TensorChange::Kind::kDropped)
      json.Key("dtype")
          .String(DTypeName(change.after.dtype))
          .Key("shape")
          .Integers(change.after.shape);
    json.EndObject();
  }
  json.EndArray().Key("notes").BeginArray();
  for (const std::string& note : edited.notes) json.String(note);
  json.EndArray().EndObject();
}

void PrintText(const Edited& edited, const std::optional<std::string>& output, Console& console) {
  if (!output) {
    TextTable table({{"KEY"}, {"CHANGE"}});
    for (const TensorChange& change : ChangesBetween(edited.before, edited.after))
      table.AddRow({std::string(edited.before.model->ShortKey(change.key())),
                    change.Summary(*edited.before.model)});
    table.Print(console);
  }
  console.Print(fmt::format("{}: {}, {} ({} before)\n",
                            output ? "Wrote " + Printable(*output) : "Would write",
                            Counted(std::ssize(edited.after.tensors), "tensor"),
                            FormatBytes(edited.after.Bytes()), FormatBytes(edited.before.Bytes())));
}

}  // namespace

std::vector<Option> EditOptions::Declare() {
  std::vector<Option> options = {
      {"-o,--output", "OUT", "A new file, prefix or folder", &output},
      {"--plain", "", "For a SavedModel, write only a checkpoint", &plain},
      {"--dry-run", "",
       "Write no checkpoint; list the changes, and the precision that casts would lose", &dry_run},
      {"--save-recipe", "FILE", "Also write the steps as a recipe", &recipe_to_save},
      JsonOption(json)};
  const std::vector<Option> more = how.Declare();
  options.insert(options.begin() + 1, more.begin(), more.end());
  return options;
}

Outcome RunRecipe(const std::string& path, Recipe recipe,
                  const std::vector<std::filesystem::path>& recipe_files,
                  const EditOptions& options, Console& console) {
  if (!options.output && !options.dry_run)
    return absl::InvalidArgumentError("--output is required, except with --dry-run");
  CKPT_ASSIGN_OR_RETURN(const Input input, OpenInput(path, console));
  CKPT_ASSIGN_OR_RETURN(Destination to, options.how.DestinationAt(options.output.value_or("")));
  to.is_plain = options.plain;
  to.other_inputs = recipe_files;
  CKPT_ASSIGN_OR_RETURN(Edited edited, ApplyAll(input, recipe, options.dry_run, console));
  if (!options.plain &&
      OutputFormatOf(*input.model, to).value_or(nullptr) == &input.model->format()) {
    CKPT_RETURN_IF_ERROR(WithOptionHint(CheckFitsPackage(edited.after),
                                        absl::StatusCode::kFailedPrecondition,
                                        "--plain writes a checkpoint instead"));
  }
  const auto save = [&] {
    for (const std::string& note : edited.notes) console.Report("note: " + note);
    std::optional<std::string> output;
    if (!options.dry_run) {
      const auto saved = SaveRevision(
          edited.after, to, Interruption().Stopping(ProgressLine(console, "Writing").work()));
      CKPT_RETURN_IF_ERROR(WithOptionHint(WithHintOnLosses(saved.status()),
                                          absl::StatusCode::kAlreadyExists, "--force replaces it"));
      output = saved->path;
      edited.notes.insert(edited.notes.end(), saved->notes.begin(), saved->notes.end());
      for (const std::string& note : saved->notes) console.Report("note: " + note);
    }
    (options.json ? PrintJson : PrintText)(edited, output, console);
    return absl::OkStatus();
  };
  InputFiles inputs = edited.after.inputs;
  for (const std::filesystem::path& file : recipe_files) inputs.Add(file);
  CKPT_RETURN_IF_ERROR(options.recipe_to_save ? WriteRecipeAround(recipe, *options.recipe_to_save,
                                                                  std::move(inputs), save)
                                              : save());
  return Exit::kDone;
}

}  // namespace ckptscope::cli
