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

// The base class for views of a tensor: a row of controls, the result, and a caption. A view reads
// nothing until it is visible.
class TensorView : public QWidget {
  Q_OBJECT

 public:
  const QString& title() const { return m_title; }
  virtual bool supports(const TensorRef& tensor) const = 0;
  // The view is disabled while it has no tensor.
  void setTensor(TensorRef tensor);
  void focusContent();

 protected:
  TensorView(JobRunner& runner, QString title);

  void setContent(QWidget* content);
  // Like setContent, but also adds the plot's zoom and export buttons to the controls.
  void setPlot(Plot* plot);
  QHBoxLayout& controls() const { return *m_controls; }
  void setCaption(const QString& text);
  // For a view whose content has captions of its own.
  void hideCaption();
  void showText(const QString& text) { m_pane->showText(text); }
  void showContent() { m_pane->showContent(); }
  const TensorRef& tensor() const { return m_tensor; }

  // Starts loading the current tensor. It is never called without a tensor.
  virtual void load() = 0;
  // Called before the tensor changes, to stop any jobs of the view's own.
  virtual void unload() {}
  // Call this when the controls have changed.
  void loadAgain();
  // Whether the content shows the current tensor, and so can be refined.
  bool isLoaded() const { return m_loaded; }
  void ensureLoading();

  // `compute(tensor, work)` returns a StatusOr, whose value is passed to `show`. While the job
  // runs, loadWith shows progress, and refineWith keeps the old content.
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
