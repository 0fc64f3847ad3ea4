#pragma once

#include <QWidget>

#include "core/edit/eviction.h"
#include "widgets/session/edit_store.h"

class QLabel;
class QSlider;

namespace ckptscope::ui {

// A histogram of the eviction criterion, a slider for the threshold, and a count of the rows that
// are kept.
class EvictionSlider : public QWidget {
  Q_OBJECT

 public:
  // `earlier` are the steps before the eviction.
  EvictionSlider(JobRunner& runner, EditStore::Replayer replayer, Recipe earlier,
                 QWidget* parent = nullptr);

  void showStep(const Step& step);

 Q_SIGNALS:
  void thresholdChosen(const QString& threshold);

 private:
  class ThresholdPlot;

  void measure();
  void showThreshold();

  EditStore::Replayer m_replayer;
  Recipe m_earlier;
  std::optional<Step> m_step;
  std::shared_ptr<const EvictionOutlook> m_outlook;
  bool m_isSliding = false;
  ThresholdPlot* m_plot;
  QSlider* m_slider;
  QLabel* m_kept;
  Job m_job;
};

}  // namespace ckptscope::ui
