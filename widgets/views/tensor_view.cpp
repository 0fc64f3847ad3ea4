#include "widgets/views/tensor_view.h"

#include <QApplication>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/plot.h"

namespace ckptscope::ui {

TensorView::TensorView(JobRunner& runner, QString title)
    : m_title(std::move(title)),
      m_job(runner, tr("Reading")),
      m_controls(makeFlush<QHBoxLayout>()),
      m_caption(new ElidedLabel) {
  m_caption->setObjectName(u"caption"_s);
  m_caption->setForegroundRole(QPalette::PlaceholderText);
  setAutoFillBackground(true);
  setBackgroundRole(QPalette::Base);
  setEnabled(false);
}

void TensorView::setTensor(TensorRef tensor) {
  m_job.stop();
  unload();
  m_tensor = std::move(tensor);
  m_loaded = false;
  m_needsLoad = static_cast<bool>(m_tensor);
  // Clear the focus before disabling, or Qt would move it to the toolbar, where an arrow key opens
  // another save.
  if (QWidget* focused = QApplication::focusWidget(); !m_tensor && isAncestorOf(focused))
    focused->clearFocus();
  setEnabled(m_needsLoad);
  if (m_plot != nullptr && m_tensor)
    m_plot->setTitle(u"%1 – %2"_s.arg(displayName(m_tensor.info().key), m_title));
  if (isVisible() && m_tensor) {
    ensureLoading();
  } else {
    showText({});
  }
}

void TensorView::focusContent() {
  if (m_plot != nullptr) m_plot->setFocus();
}

void TensorView::setContent(QWidget* content) {
  m_pane = new ResultPane(content, m_job);
  connect(m_pane, &ResultPane::retryRequested, this, &TensorView::loadAgain);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(m_controls);
  layout->addWidget(m_pane, 1);
  layout->addWidget(m_caption);
}

void TensorView::setPlot(Plot* plot) {
  m_plot = plot;
  plot->setAccessibleName(m_title);
  m_controls->addStretch();
  plot->fillAction()->setTarget(this);
  for (QAction* action : plot->toolActions()) m_controls->addWidget(makeButton(action));
  setContent(plot);
  connect(m_pane, &QStackedWidget::currentChanged, this,
          [plot] { plot->exportAction()->setDisabled(plot->isHidden()); });
}

void TensorView::setCaption(const QString& text) { m_caption->setText(text); }

void TensorView::hideCaption() { m_caption->hide(); }

void TensorView::loadAgain() {
  if (m_tensor) load();
}

void TensorView::ensureLoading() {
  if (std::exchange(m_needsLoad, false)) load();
}

void TensorView::showEvent(QShowEvent* /*event*/) { ensureLoading(); }

void TensorView::hideEvent(QHideEvent* /*event*/) {
  if (m_loaded || !m_job.isRunning()) return;
  m_job.stop();
  showText({});
  m_needsLoad = true;
}

}  // namespace ckptscope::ui
