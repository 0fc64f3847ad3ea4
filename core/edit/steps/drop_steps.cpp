#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/edit/steps/steps.h"

namespace ckptscope {

absl::Status DropVariables(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> dropped, editor.Select(step.subject));
  const std::set<VariableId> chosen(dropped.begin(), dropped.end());
  dropped = editor.WithSlots(std::move(dropped));
  // The slots of a tied weight stay as long as one of its keys does.
  std::erase_if(dropped, [&](VariableId slot) {
    const std::optional<VariableId> weight = editor.model().variable(slot).slot_of;
    return weight && !chosen.contains(slot) &&
           std::ranges::any_of(editor.WithTwins(*weight),
                               [&](VariableId twin) { return !chosen.contains(twin); });
  });
  for (const VariableId variable : dropped) editor.Drop(variable);
  editor.rules().AfterDrop(editor, step, dropped);
  return absl::OkStatus();
}

absl::Status KeepVariables(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> kept, editor.Select(step.subject));
  for (const VariableId weight : std::vector(kept))
    std::ranges::copy(editor.model().variable(editor.WithTwins(weight).front()).slots,
                      std::back_inserter(kept));
  kept = editor.WithSlots(std::move(kept));
  std::ranges::sort(kept);
  for (const VariableId variable : editor.variables()) {
    if (!std::ranges::binary_search(kept, variable)) editor.Drop(variable);
  }
  return absl::OkStatus();
}

absl::Status DropLostTensors(Editor& editor, const Step& /*step*/) {
  const Model& model = editor.model();
  std::set<VariableId> lost;
  for (size_t i = 0; i < model.stored().tensors().size(); ++i) {
    if (model.stored().tensors()[i].problem.ok()) continue;
    const VariableId variable = model.VariableOf(TensorAt(i));
    lost.insert(variable);
    // An optimizer can use a weight's slots only together.
    const auto& slots = model.variable(model.variable(variable).slot_of.value_or(variable)).slots;
    lost.insert(slots.begin(), slots.end());
  }
  if (lost.empty() && !editor.has_gap()) return absl::NotFoundError("no tensor is lost");
  for (const VariableId variable : lost) editor.Drop(variable);
  if (!lost.empty())
    editor.Note(fmt::format("The copy lacks {}: {}.", Counted(std::ssize(lost), "variable"),
                            editor.List(std::vector(lost.begin(), lost.end()))));
  if (editor.has_gap())
    editor.Note(
        "A part of the index cannot be read, so the copy also lacks whatever that part listed.");
  return absl::OkStatus();
}

}  // namespace ckptscope
