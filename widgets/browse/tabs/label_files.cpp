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

// Each choice is three items: the run, the variable and the file. They are stored as
// percent-encoded text, since they need not be UTF-8.
void LabelFiles::restore(const QSettings& settings) {
  const QStringList items = settings.value(u"labels"_qs).toStringList();
  const auto at = [&](qsizetype i) {
    return QByteArray::fromPercentEncoding(items[i].toLatin1()).toStdString();
  };
  for (qsizetype i = 0; i + 2 < items.size(); i += 3)
    m_files.try_emplace({at(i), at(i + 1)}, at(i + 2));
}

void LabelFiles::save(QSettings& settings) const {
  QStringList items;
  for (const auto& [key, file] : m_files) {
    for (const std::string& bytes : {key.first, key.second, file.native()})
      items << QString::fromLatin1(QByteArray::fromStdString(bytes).toPercentEncoding("/"));
  }
  items.isEmpty() ? settings.remove(u"labels"_qs) : settings.setValue(u"labels"_qs, items);
}

LabelFiles::Key LabelFiles::keyOf(const TensorRef& tensor) {
  const Model& model = tensor.model();
  return {model.save().series,
          model.SubjectOf(model.variable(tensor.variable()).slot_of.value_or(tensor.variable()))};
}

}  // namespace ckptscope::ui
