#include "core/warmstart/plan/rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/warmstart/checkpoint_form.h"

namespace ckptscope {

std::vector<const WarmStartForm*> AllForms() {
  std::vector<const WarmStartForm*> forms;
  for (const Format* format : KnownFormats()) {
    if (format->warm_start == nullptr) continue;
    for (const WarmStartForm& form : format->warm_start->forms) forms.push_back(&form);
  }
  forms.push_back(&kReadyCheckpoint);
  return forms;
}

absl::StatusOr<const WarmStartForm*> FormNamed(std::string_view name) {
  std::vector<std::string_view> names;
  for (const WarmStartForm* form : AllForms()) {
    if (form->name == name) return form;
    names.push_back(form->name);
  }
  return absl::InvalidArgumentError(
      fmt::format("{} is not a form; there are {}", Quoted(name), fmt::join(names, ", ")));
}

}  // namespace ckptscope
