#pragma once

#include <memory>
#include <string>
#include <vector>

#include <QWidget>

#include "core/compare/layer_maps.h"
#include "widgets/history/run_follower.h"
#include "widgets/jobs/job.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QSlider;

namespace ckptscope::ui {

class LayerMapPane;

// The layer map of a scope in one save, with a slider that moves through the run. The slider starts
// at the first bad save, or else at the latest.
class RunMapPanel : public QWidget {
  Q_OBJECT

 public:
  explicit RunMapPanel(JobRunner& runner, QWidget* parent = nullptr);

  // `run` must have a readable save.
  void setSubject(RunHistoryPtr run, std::string scope);

 Q_SIGNALS:
  void pathChosen(const std::string& path);

 private:
  void showSave();

  RunHistoryPtr m_run;
  std::string m_scope;
  std::shared_ptr<const LayerLayout> m_layout;  // Of the subject; null until a job has made it.
  std::optional<Save> m_chosen;                 // Set once the user moves the slider.
  QComboBox* m_figure;
  QCheckBox* m_againstSiblings;
  LayerMapPane* m_pane;
  QSlider* m_slider;
  QLabel* m_saveName;
  Job m_job;
};

}  // namespace ckptscope::ui
