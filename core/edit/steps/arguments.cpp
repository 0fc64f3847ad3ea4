#include <algorithm>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/edit/steps/steps.h"

namespace ckptscope {

absl::StatusOr<int64_t> CountOf(const Step& step, int64_t least, int64_t most) {
  int64_t count = 0;
  if (absl::SimpleAtoi(step.value, &count) && count >= least && count <= most) return count;
  return absl::InvalidArgumentError(
      fmt::format("{} is not a whole number from {}{}", Quoted(step.value), least,
                  most == INT64_MAX ? " up" : " to " + FormatCount(most)));
}

absl::Status CheckFileCount(const Step& step, size_t count, std::string_view what) {
  if (step.files.size() == count && std::ranges::count(step.files, "") == 0)
    return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("the step needs {}", what));
}

absl::StatusOr<TensorHandle> NumbersOf(const Editor& editor, VariableId variable) {
  TensorHandle values = editor.ValuesOf(variable);
  if (values.info().slices.empty()) CKPT_RETURN_IF_ERROR(values.info().problem);
  if (IsNumeric(values.info().dtype)) return values;
  return absl::InvalidArgumentError(fmt::format(
      "{} holds {}, not numbers", Quoted(editor.PathOf(variable)), DTypeName(values.info().dtype)));
}

std::optional<std::string> SlotNameAfterRename(std::string_view slot, std::string_view weight,
                                               std::string_view renamed) {
  // Search from the end, since an optimizer's own scope may repeat the weight's name.
  for (size_t at = slot.rfind(weight); at != std::string_view::npos;
       at = at == 0 ? std::string_view::npos : slot.rfind(weight, at - 1)) {
    const std::string_view rest = slot.substr(at + weight.size());
    // Keras 2 ends a slot's name with its weight's name, but a weight may also be named like a slot
    // suffix, such as "m".
    const bool ends_well = rest.empty() ? !slot.starts_with(fmt::format("{}/", weight))
                                        : rest.starts_with('/') || rest.starts_with("_slot_");
    if ((at == 0 || slot[at - 1] == '/') && ends_well)
      return fmt::format("{}{}{}", slot.substr(0, at), renamed, rest);
  }
  return std::nullopt;
}

}  // namespace ckptscope
