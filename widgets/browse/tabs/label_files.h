#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include <QSettings>
#include <QString>

#include "core/labels/labels.h"
#include "widgets/session/document.h"

namespace ckptscope::ui {

struct LoadedLabels {
  std::shared_ptr<const Labels> labels;  // Null if there are none.
  QString note;
};

// The vocabulary files that the user has chosen. A choice applies to that variable and its slots in
// every save of the run.
class LabelFiles {
 public:
  void choose(const TensorRef& tensor, const std::filesystem::path& file) {
    m_files[keyOf(tensor)] = file;
  }

  // Loads labels from the chosen file, or else from the projector's config. This reads files, so
  // call it in a job, on a copy of this object.
  LoadedLabels load(const TensorRef& tensor, int64_t rows) const;

  void restore(const QSettings& settings);
  void save(QSettings& settings) const;

 private:
  using Key = std::pair<std::string, std::string>;
  static Key keyOf(const TensorRef& tensor);

  std::map<Key, std::filesystem::path> m_files;
};

}  // namespace ckptscope::ui
