#include "widgets/browse/tabs/label_files.h"

#include "core/analysis/rows/rows.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {

LoadedLabels LabelFiles::load(const TensorRef& tensor, int64_t rows) const {
  const auto chosen = m_files.find(keyOf(tensor));
  auto found = chosen != m_files.end()
                   ? absl::StatusOr<std::optional<Labels>>(ReadLabels(chosen->second, rows))
                   : ProjectorLabelsOf(tensor.model(), tensor.variable());
  if (!found.ok()) return {.note = errorText(found.status())};
  if (!found->has_value()) return {};
  const QString note = displayText((*found)->note);
  return {std::make_shared<const Labels>(**std::move(found)), note};
}

LabelFiles::Key LabelFiles::keyOf(const TensorRef& tensor) {
  const Model& model = tensor.model();
  return {model.save().series,
          model.SubjectOf(model.variable(tensor.variable()).slot_of.value_or(tensor.variable()))};
}

}  // namespace ckptscope::ui
