#include "widgets/session/activity_indicator.h"

#include <QAction>
#include <QLabel>
#include <QProgressBar>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

ActivityIndicator::ActivityIndicator(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_downloaded(makeCaption()),
      m_label(makeCaption()),
      m_bar(new QProgressBar),
      m_cancel(new QAction(themedIcon("close"), tr("&Cancel"), this)),
      m_cancelButton(makeButton(m_cancel)) {
  m_cancel->setShortcut(Qt::CTRL | Qt::Key_Period);
  m_cancel->setToolTip(tr("Stop the work in progress (Ctrl+.)"));
  connect(m_cancel, &QAction::triggered, this, [this] {
    m_session.runner().interruptAll();
    refresh();
  });
  auto* resume = new QAction(themedIcon("next"), tr("Resume"), this);
  resume->setToolTip(tr("Continue computing statistics"));
  connect(resume, &QAction::triggered, &session.statistics(), &StatisticsStore::resume);
  m_resumeButton = makeButton(resume);
  m_bar->setFixedSize(22 * fontMetrics().averageCharWidth(), fontMetrics().height() + 2);

  auto* layout = makeFlush<QHBoxLayout>(this);
  m_downloaded->setObjectName(u"downloaded"_s);
  layout->addWidget(m_downloaded);
  layout->addWidget(m_label);
  layout->addWidget(m_bar);
  for (QToolButton* button : {m_cancelButton, m_resumeButton}) {
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    layout->addWidget(button);
  }
  // Reserve the height, so that the window's contents do not jump when the buttons appear.
  setMinimumHeight(m_cancelButton->sizeHint().height());

  m_poll.setInterval(150);
  connect(&m_poll, &QTimer::timeout, this, &ActivityIndicator::refresh);
  connect(&session.runner(), &JobRunner::jobStarted, this, [this] {
    m_cancel->setEnabled(true);
    if (!m_poll.isActive()) m_poll.start();
  });
  connect(&session.statistics(), &StatisticsStore::stateChanged, this, &ActivityIndicator::refresh);
  connect(&session, &Session::documentChanged, this, &ActivityIndicator::refresh);
  refresh();
}

void ActivityIndicator::refresh() {
  const Job* newest = nullptr;
  for (const Job* job : m_session.runner().running()) {
    if (!job->label().isEmpty()) newest = job;
  }
  const bool busy = newest != nullptr;
  m_downloaded->setText(tr("%1 downloaded").arg(bytesText(DownloadedBytes())));
  m_downloaded->setVisible(DownloadedBytes() > 0);
  // For a remote save, the page says what resuming would download.
  const bool isLocal = m_session.save() != nullptr && !m_session.save()->address.is_remote();
  const bool paused =
      !busy && isLocal && m_session.statistics().isPaused() && !m_session.statistics().isComplete();
  m_label->setText(paused ? tr("Scan stopped") : QString());
  if (busy) {
    m_label->setText(newest->label());
    m_bar->setValue(qRound(100 * newest->fraction()));
  } else if (m_session.runner().isIdle()) {
    m_poll.stop();
  }
  m_bar->setVisible(busy);
  m_cancel->setEnabled(busy);
  m_cancelButton->setVisible(busy);
  m_resumeButton->setVisible(paused);
}

}  // namespace ckptscope::ui
