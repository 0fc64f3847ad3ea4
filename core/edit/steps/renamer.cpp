#include "core/edit/steps/renamer.h"

#include <fmt/format.h>

#include "core/base/text.h"

namespace ckptscope {

Renamer::Renamer(const Step& step) : rename_{ValidUtf8(step.subject.text), step.value} {
  if (step.subject.by != Subject::By::kPattern) return;
  absl::StatusOr<Pattern> pattern = Pattern::Regex(step.subject.text);
  status_ = pattern.status();
  if (pattern.ok()) pattern_ = *std::move(pattern);
}

MaybeName Renamer::operator()(std::string_view name) {
  if (!status_.ok()) return std::nullopt;
  absl::StatusOr<MaybeName> renamed =
      pattern_ ? pattern_->Replace(name, rename_.to) : MovedToScope(name, rename_);
  // A name that is not UTF-8 is typed with escapes.
  if (!pattern_ && !*renamed) renamed = MovedToScope(ValidUtf8(name), rename_);
  status_ = renamed.status();
  return renamed.ok() && *renamed != name ? *renamed : std::nullopt;
}

absl::Status NothingRenamed(const Step& step) {
  return absl::NotFoundError(
      step.subject.text == step.value
          ? "the new name is the same as the old name"
          : fmt::format("no variable or scope {} {}; {}",
                        step.subject.by == Subject::By::kPattern ? "is changed by" : "is called",
                        Quoted(step.subject.text),
                        step.subject.text.ends_with(":0") ? "leave out the \":0\""
                                                          : "a slot is renamed with its weight"));
}

}  // namespace ckptscope
