#include "core/edit/steps/edit_rules.h"

#include <fmt/format.h>

#include "core/edit/steps/record_rules.h"
#include "core/edit/steps/steps.h"

namespace ckptscope {

absl::StatusOr<std::optional<std::string>> EditRules::KeyOfPiece(Editor& editor, VariableId weight,
                                                                 VariableId member,
                                                                 int64_t number) {
  const std::string& key = editor.model().SubjectOf(weight);
  return SlotNameAfterRename(editor.model().SubjectOf(member), key,
                             fmt::format("{}_{}", key, number));
}

std::unique_ptr<EditRules> EditRulesOf(const Model& model) {
  return model.format().edit_rules != nullptr ? model.format().edit_rules(model)
                                              : std::make_unique<RecordRules>(model);
}

}  // namespace ckptscope
