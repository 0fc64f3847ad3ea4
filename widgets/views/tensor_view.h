#pragma once

#include <QWidget>

#include "widgets/common/result_pane.h"
#include "widgets/common/text.h"
#include "widgets/jobs/job.h"
#include "widgets/session/document.h"

class QHBoxLayout;

namespace ckptscope::ui {

class ElidedLabel;
class Plot;

// One way of looking at a tensor: a row of controls, the result, and a line about it. It reads
// nothing until it is on screen.
class TensorView : public QWidget {
  Q_OBJECT

 public:
  const QString& title() const { return m_title; }
  virtual bool suits(const TensorRef& tensor) const = 0;
  // Without a tensor it takes no input.
  void setTensor(TensorRef tensor);
  void focusContent();

 protected:
  TensorView(JobRunner& runner, QString title);

  void setContent(QWidget* content);
  // Also adds its zoom and export buttons to the controls.
  void setPlot(Plot* plot);
  QHBoxLayout& controls() const { return *m_controls; }
  void setCaption(const QString& text);
  void showText(const QString& text) { m_pane->showText(text); }
  void showContent() { m_pane->showContent(); }
  const TensorRef& tensor() const { return m_tensor; }

  // Starts on a new tensor. It is called only if there is one.
  virtual void load() = 0;
  // For when the controls have changed.
  void loadAgain();
  // Whether the content is of the current tensor, so that it may be refined.
  bool isLoaded() const { return m_loaded; }
  void ensureLoading();

  // `compute(tensor, work)` gives a StatusOr, whose value goes to `show`. Meanwhile `load` shows
  // progress, and `refine` leaves the content up.
  template <typename Compute, typename Show>
  void loadWith(Compute compute, Show show) {
    m_loaded = false;
    m_pane->showProgress();
    setCaption({});
    refineWith(std::move(compute), std::move(show));
  }
  template <typename Compute, typename Show>
  void refineWith(Compute compute, Show show) {
    m_job.start([tensor = m_tensor,
                 compute = std::move(compute)](const Work& work) { return compute(tensor, work); },
                [this, show = std::move(show)](auto result) {
                  m_loaded = result.ok();
                  if (!result.ok()) return showText(errorText(result.status()));
                  m_pane->showContent();
                  show(*std::move(result));
                });
  }
  void stopRefining() { m_job.stop(); }

  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  QString m_title;
  TensorRef m_tensor;
  bool m_needsLoad = false;
  bool m_loaded = false;
  Job m_job;
  QHBoxLayout* m_controls;
  ResultPane* m_pane = nullptr;
  ElidedLabel* m_caption;
  Plot* m_plot = nullptr;
};

}  // namespace ckptscope::ui
