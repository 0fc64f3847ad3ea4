#include <algorithm>

#include "core/edit/steps/steps.h"

namespace ckptscope {

absl::Status DropVariables(Editor& editor, const Step& step) {
  CKPT_ASSIGN_OR_RETURN(std::vector<VariableId> dropped, editor.Select(step.subject));
  dropped = editor.WithSlots(std::move(dropped));
  for (const VariableId variable : dropped) editor.Drop(variable);
  editor.rules().AfterDrop(editor, step, dropped);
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
