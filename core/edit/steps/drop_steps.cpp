#include <algorithm>

#include <fmt/format.h>

#include "core/edit/steps/steps.h"

namespace ckptscope {

absl::Status DropVariables(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> dropped, editor.Select(step.subject));
  std::vector<VariableId> weights;
  for (const VariableId variable : editor.WithSlots(std::move(dropped))) {
    editor.Drop(variable);
    if (editor.model().SubjectOf(variable).find("/_trainable_variables/") != std::string::npos &&
        editor.PathOf(variable).find(step.subject.text) == std::string::npos &&
        step.subject.text.find("optimizer") != std::string::npos)
      weights.push_back(variable);
  }
  if (!weights.empty()) {
    editor.Note(
        fmt::format("Keras 3 stores the model's own weights under the optimizer, so this drops {}. "
                    "Stripping the optimizer keeps them.",
                    editor.List(weights)));
  }
  return absl::OkStatus();
}

absl::Status KeepVariables(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> kept, editor.Select(step.subject));
  kept = editor.WithSlots(std::move(kept));
  std::ranges::sort(kept);
  for (const VariableId variable : editor.variables()) {
    if (!std::ranges::binary_search(kept, variable)) editor.Drop(variable);
  }
  return absl::OkStatus();
}

}  // namespace ckptscope
