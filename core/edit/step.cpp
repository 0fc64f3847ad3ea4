#include "core/edit/step.h"

#include <algorithm>
#include <array>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {
namespace {

struct Wording {
  std::string_view name;
  std::string_view sentence;
  std::string_view everything = "all variables";  // Shown when the subject is empty.
};

// In the order of Step::Action.
constexpr auto kWordings = std::to_array<Wording>({
    {"strip_optimizer", "Strip the optimizer"},
    {"reset_optimizer", "Reset the optimizer"},
    {"use_averages", "Replace {subject} with moving averages", "the weights"},
    {"drop", "Drop {subject}"},
    {"keep", "Keep only {subject}"},
    {"rename", "Rename {subject} to {value}", "the top scope"},
    {"set", "Set {subject}{cells} to {value}"},
    {"set_step", "Set the global step to {value}, and shift the versions"},
    {"init", "Initialise {subject} as {fill}, seed {seed}", "all weights"},
    {"replace_non_finite", "Replace NaN and infinity in {subject} with {value}"},
    {"load", "Load {subject} from {file}"},
    {"cast", "Cast {subject} to {value}{clamping}"},
    {"resize", "Resize axis {axis} of {subject} to {value}"},
    {"remap", "Remap axis {axis} of {subject} to the vocabulary {file}"},
    {"join", "Join the pieces of {subject}"},
    {"split", "Split {subject} into {value} pieces"},
    {"partition", "Store {subject} in {value} along axis {axis}"},
    {"import", "Import {subject} from {file}{under}"},
    {"average", "Average with {saves}"},
    {"evict_steps", "Evict rows older than {value} steps from {subject}", "every table"},
    {"evict_l2", "Evict rows with an L2 measure below {value} from {subject}", "every table"},
    {"evict_frequency", "Evict rows seen fewer than {value} times from {subject}", "every table"},
    {"repartition", "Repartition {subject} into {value} partitions", "every table"},
    {"repair_tables", "Repair {subject}", "every table"},
    {"transpose", "Transpose {subject}"},
    {"merge_lora", "Merge the LoRA adapter {file}"},
    {"drop_lost", "Drop the tensors that are lost"},
});
static_assert(kWordings.size() == static_cast<size_t>(Step::Action::kDropLost) + 1);

}  // namespace

std::string_view ActionName(Step::Action action) {
  return kWordings.at(static_cast<size_t>(action)).name;
}

absl::StatusOr<Step::Action> ActionNamed(std::string_view name) {
  const auto* found = std::ranges::find(kWordings, name, &Wording::name);
  if (found == kWordings.end())
    return absl::InvalidArgumentError(Quoted(name) + " is not a known action");
  return static_cast<Step::Action>(found - kWordings.begin());
}

absl::StatusOr<std::vector<double>> ParseWeights(const std::string& text) {
  std::vector<double> weights;
  for (const absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(", "), absl::SkipEmpty())) {
    if (!absl::SimpleAtod(word, &weights.emplace_back()))
      return absl::InvalidArgumentError(
          fmt::format("the weight {} is not a number", Quoted(std::string(word))));
  }
  return weights;
}

std::string Describe(const Step& step) {
  const Wording& wording = kWordings.at(static_cast<size_t>(step.action));
  std::string subject = step.subject.text;
  if (step.subject.by == Subject::By::kPattern) subject = fmt::format("what matches “{}”", subject);
  if (step.subject.text.empty()) subject = wording.everything;
  std::string value = step.value.empty() ? "nothing" : step.value;
  if (step.action == Step::Action::kPartition) value += value == "1" ? " slice" : " slices";
  const bool has_brackets = step.cells.empty() || step.cells.starts_with('[');
  return Printable(fmt::format(
      fmt::runtime(wording.sentence), fmt::arg("subject", subject), fmt::arg("value", value),
      fmt::arg("cells", has_brackets ? step.cells : "[" + step.cells + "]"),
      fmt::arg("under", step.value.empty() ? "" : " under " + step.value),
      fmt::arg("clamping", step.clamps ? ", clamping" : ""), fmt::arg("axis", step.axis),
      fmt::arg("fill", step.fill), fmt::arg("seed", step.seed),
      fmt::arg("file", step.files.empty()
                           ? ""
                           : (step.files.back() / "").parent_path().filename().string()),
      fmt::arg("saves", Counted(std::ssize(step.files), "other save"))));
}

}  // namespace ckptscope
