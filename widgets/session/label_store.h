#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include <QObject>
#include <QSettings>

#include "core/analysis/rows/rows.h"

namespace ckptscope::ui {

struct LoadedLabels {
  LabelsPtr labels;  // Null if there are none.
  QString note;
  bool isChosen = false;                      // By the user, and not by the run's own files.
  std::vector<std::filesystem::path> offers;  // Files nearby, if there are no labels.
};

// Loads the labels that were chosen when it was made. It reads files, so use a copy in a job.
class LabelLoader {
 public:
  // Loads the chosen file, or else the projector's. Recent files are not read again.
  LoadedLabels load(const std::shared_ptr<const Model>& model, VariableId variable) const;
  LoadedLabels loadFile(const std::shared_ptr<const Model>& model, VariableId variable,
                        const std::filesystem::path& file) const;

 private:
  friend class LabelStore;
  struct Cache;
  using Key = std::pair<std::string, std::string>;  // A run or a save, and a variable.

  std::map<Key, std::filesystem::path> m_files;
  std::shared_ptr<Cache> m_cache;
};

// What every page knows about the rows of a variable: the label file that the user chose, and the
// rows that they looked at last. A choice also applies to the variable's slots.
class LabelStore : public QObject {
  Q_OBJECT

 public:
  enum class Reach : std::uint8_t { Run, Save };
  using IdsByVariable = std::map<std::string, std::vector<std::string>>;

  LabelStore();

  const LabelLoader& loader() const { return m_loader; }
  // An empty path forgets the choice.
  void choose(const Model& model, VariableId variable, const std::filesystem::path& file,
              Reach reach = Reach::Run);

  const IdsByVariable& followed() const { return m_followed; }
  void follow(const Model& model, VariableId variable, std::vector<std::string> ids);

  void restore(const QSettings& settings);
  void save(QSettings& settings) const;

 Q_SIGNALS:
  void labelsChanged();

 private:
  LabelLoader m_loader;
  IdsByVariable m_followed;
};

}  // namespace ckptscope::ui
