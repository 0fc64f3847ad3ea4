#include "core/edit/steps/edit_rules.h"

#include <fmt/format.h>

#include "core/edit/steps/steps.h"

namespace ckptscope {

absl::StatusOr<std::optional<std::string>> EditRules::KeyOfPiece(Editor& editor, VariableId weight,
                                                                 VariableId member,
                                                                 int64_t number) {
  const std::string& key = editor.model().SubjectOf(weight);
  return SlotNameAfterRename(editor.model().SubjectOf(member), key,
                             fmt::format("{}_{}", key, number));
}

absl::StatusOr<std::shared_ptr<const FormatData>> EditRules::Finish(Editor& editor) {
  return editor.model().description().data;
}

}  // namespace ckptscope
