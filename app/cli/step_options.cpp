#include "app/cli/step_options.h"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/base/text.h"
#include "core/edit/recipe_file.h"
#include "core/storage/storage.h"

namespace ckptscope::cli {
namespace {

using enum Step::Action;

struct StepOption {
  const char* flag;
  // Such as "NAME=FILE". Each word says which field of the step gets that part; see Assign.
  std::string_view form;
  Step::Action action;
  const char* help;
};

constexpr auto kSteps = std::to_array<StepOption>({
    {"--strip-optimizer", "", kStripOptimizer, "Drop the slots and the optimizer's counters"},
    {"--reset-optimizer", "", kResetOptimizer,
     "Reset the slots and counters to their initial values"},
    {"--use-averages", "", kUseAverages, "Replace the weights with their moving averages"},
    {"--drop", "REGEX", kDrop, "Drop variables, with their slots"},
    {"--keep", "REGEX", kKeep, "Drop all variables that do not match"},
    {"--rename", "NAME=NEW", kRename, "Rename a variable or scope; matches whole path components"},
    {"--rename-pattern", "REGEX=NEW", kRename, "Replace a match in each name; \\1 is a group"},
    {"--set", "NAME=VALUE", kSet, "Set every element, or the --cells"},
    {"--set-step", "N", kSetStep, "Set global_step, and shift the tables' versions with it"},
    {"--init", "REGEX=FILL", kInit, "Reinitialise weights and their slots"},
    {"--replace-non-finite", "VALUE", kReplaceNonFinite, "Replace NaN and infinity"},
    {"--load", "NAME=FILE", kLoad, "Take the values from a .npy file"},
    {"--cast", "REGEX=DTYPE", kCast, "Convert floats, with their slots"},
    {"--resize", "NAME=N", kResize, "Grow or cut an --axis"},
    {"--transpose", "NAME", kTranspose, "Swap a matrix's axes, with its slots"},
    {"--remap", "NAME", kRemap, "Reorder an --axis --from one vocabulary --to another"},
    {"--join", "NAME", kJoin, "Join NAME_0, NAME_1 and so on into NAME"},
    {"--split", "NAME=N", kSplit, "Split NAME into N such pieces"},
    {"--partition", "REGEX=N", kPartition, "Store variables in N slices along an --axis"},
    {"--import", "PATH", kImport, "Import the variables of another checkpoint"},
    {"--merge-lora", "PATH", kMergeLora, "Add a LoRA adapter's folder to the weights"},
    {"--drop-lost", "", kDropLost, "Drop what a cut-off file or a damaged index has lost"},
    {"--evict-steps", "N", kEvictSteps, "Evict rows of keyed tables not updated for over N steps"},
    {"--evict-l2", "X", kEvictL2, "Evict rows whose sum of squares, halved, is less than X"},
    {"--evict-frequency", "N", kEvictFrequency, "Evict rows looked up fewer than N times"},
    {"--repartition", "N", kRepartition, "Repartition keyed tables into N partitions"},
    {"--repair-tables", "", kRepairTables, "Give weights and slots the same ids, once each"},
});

void Assign(std::string_view word, std::string text, Step& step) {
  if (word == "REGEX" || word == "NAME") {
    step.subject = {std::move(text), word == "NAME" ? Subject::By::kName : Subject::By::kPattern};
  } else if (word == "FILE" || word == "PATH") {
    step.files = {GivenByUser(text).path()};
  } else {
    (word == "FILL" ? step.fill : step.value) = std::move(text);
  }
}

absl::StatusOr<Step> StepOf(const StepOption& option, const std::string& argument) {
  Step step{.action = option.action};
  const size_t parts = option.form.find('=');
  // Split a pattern at the last "=", since it may contain "(?=". Split other arguments at the
  // first, since a file name may contain "=".
  const size_t last = argument.rfind('=');
  auto sides = SplitAtEquals(argument);
  if (option.form.starts_with("REGEX") && last != std::string::npos)
    sides = {argument.substr(0, last), argument.substr(last + 1)};
  if (parts == std::string_view::npos) {
    if (!option.form.empty()) Assign(option.form, argument, step);
  } else if (!sides) {
    return absl::InvalidArgumentError(
        fmt::format("{} is not of the form {}", Quoted(argument), option.form));
  } else {
    Assign(option.form.substr(0, parts), sides->first, step);
    Assign(option.form.substr(parts + 1), sides->second, step);
  }
  // Reject an empty name, so that an unset shell variable does not select every variable.
  const bool has_subject = option.form.starts_with("REGEX") || option.form.starts_with("NAME");
  if (has_subject && step.subject.text.empty() && option.action != kRename)
    return absl::InvalidArgumentError("the variable name is empty");
  return step;
}

// An option that modifies the preceding step.
struct Modifier {
  const char* flag;
  const char* value_name;
  const char* help;
  std::vector<Step::Action> actions;
  bool (*apply)(const std::string& text, Step& step);  // Returns false for an invalid integer.
};

bool SetVocabulary(size_t which, const std::string& file, Step& step) {
  step.files.resize(2);
  step.files[which] = file;
  return true;
}

std::vector<Modifier> Modifiers() {
  using Text = const std::string&;
  return {
      {"--only",
       "REGEX",
       "Limit a step that applies to all variables or tables",
       {kUseAverages, kReplaceNonFinite, kImport, kEvictSteps, kEvictL2, kEvictFrequency,
        kRepartition, kRepairTables},
       [](Text text, Step& step) {
         step.subject = {text, Subject::By::kPattern};
         return true;
       }},
      {"--cells",
       "SLICE",
       "For --set: such as 2:5,0",
       {kSet},
       [](Text text, Step& step) {
         step.cells = text;
         return true;
       }},
      {"--axis",
       "N",
       "By default 0; -1 is the last",
       {kResize, kRemap, kPartition},
       [](Text text, Step& step) { return absl::SimpleAtoi(text, &step.axis); }},
      {"--fill",
       "FILL",
       "For new items; by default 0",
       {kResize, kRemap},
       [](Text text, Step& step) {
         step.fill = text;
         return true;
       }},
      {"--seed",
       "N",
       "For a random fill; by default 0",
       {kInit, kResize, kRemap},
       [](Text text, Step& step) { return absl::SimpleAtoi(text, &step.seed); }},
      {"--from",
       "FILE",
       "For --remap: the old vocabulary",
       {kRemap},
       [](Text text, Step& step) { return SetVocabulary(0, text, step); }},
      {"--to",
       "FILE",
       "For --remap: the new vocabulary",
       {kRemap},
       [](Text text, Step& step) { return SetVocabulary(1, text, step); }},
      {"--interleaved",
       "",
       "For --join and --split: row r is in piece r mod N",
       {kJoin, kSplit},
       [](Text /*text*/, Step& step) { return step.interleaved = true; }},
      {"--clamp",
       "",
       "For --cast: turn a value that is too large into the largest that fits",
       {kCast},
       [](Text /*text*/, Step& step) { return step.clamps = true; }},
      {"--prefix",
       "SCOPE",
       "For --import: the scope to import into",
       {kImport},
       [](Text text, Step& step) {
         step.value = text;
         return true;
       }},
  };
}

}  // namespace

StepOptions::StepOptions() {
  constexpr const char* kStepGroup = "Steps, applied in order";
  for (const StepOption& option : kSteps) {
    Declare({option.flag, std::string(option.form), option.help, {}, kStepGroup},
            [this, &option](const std::string& argument) {
              CKPT_ASSIGN_OR_RETURN(recipe_.emplace_back(), StepOf(option, argument));
              can_modify_ = true;
              return absl::OkStatus();
            });
  }
  Declare({"--recipe", "FILE", "The steps of a recipe", {}, kStepGroup},
          [this](const std::string& file) {
            CKPT_ASSIGN_OR_RETURN(const Recipe read, ReadRecipe(file));
            recipe_.insert(recipe_.end(), read.begin(), read.end());
            recipe_files_.emplace_back(file);
            can_modify_ = false;
            return absl::OkStatus();
          });
  for (const Modifier& modifier : Modifiers()) {
    Declare(
        {modifier.flag, modifier.value_name, modifier.help, {}, "After a step"},
        [this, modifier](const std::string& text) {
          if (!can_modify_ || std::ranges::count(modifier.actions, recipe_.back().action) == 0)
            return absl::InvalidArgumentError("this option must come after a step that accepts it");
          if (text.empty() && *modifier.value_name != '\0')
            return absl::InvalidArgumentError("the value is empty");
          return modifier.apply(text, recipe_.back())
                     ? absl::OkStatus()
                     : absl::InvalidArgumentError(Quoted(text) + " is not a whole number");
        });
  }
}

absl::StatusOr<Recipe> StepOptions::recipe() const {
  CKPT_RETURN_IF_ERROR(status_);
  return recipe_;
}

void StepOptions::Declare(Option option, std::function<absl::Status(const std::string&)> read) {
  option.target = &readers_.emplace_back(
      [this, flag = option.name, read = std::move(read)](const std::string& text) {
        if (!status_.ok()) return;
        if (const absl::Status status = read(text); !status.ok())
          status_ = WithContext(status, flag);
      });
  options_.push_back(std::move(option));
}

}  // namespace ckptscope::cli
