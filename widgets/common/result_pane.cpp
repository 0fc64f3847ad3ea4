#include "widgets/common/result_pane.h"

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {

ResultPane::ResultPane(QWidget* content, const Job& job, QWidget* parent)
    : QStackedWidget(parent),
      m_job(job),
      m_content(content),
      m_notice(new QWidget),
      m_text(makeCaption()),
      m_progress(new QProgressBar),
      m_retry(new QPushButton(tr("Start again"))) {
  m_retry->setToolTip(tr("Restart the cancelled computation"));
  m_text->setWordWrap(true);
  m_text->setAlignment(Qt::AlignCenter);
  letShrink(m_text);
  m_progress->setFixedWidth(32 * fontMetrics().averageCharWidth());
  auto* layout = new QVBoxLayout(m_notice);
  layout->addStretch();
  layout->addWidget(m_text);
  layout->addWidget(m_progress, 0, Qt::AlignHCenter);
  layout->addWidget(m_retry, 0, Qt::AlignHCenter);
  layout->addStretch();
  addWidget(m_content);
  addWidget(m_notice);

  m_poll.setInterval(120);
  connect(&m_poll, &QTimer::timeout, this, [this] {
    showNotice(m_job.label() + u'…');
    m_progress->setValue(qRound(100 * m_job.fraction()));
    m_progress->show();
  });
  connect(&m_job, &Job::interrupted, this, [this] {
    showText(tr("Cancelled."));
    m_retry->show();
  });
  connect(m_retry, &QPushButton::clicked, this, &ResultPane::retryRequested);
}

void ResultPane::showContent() {
  m_poll.stop();
  setCurrentWidget(m_content);
}

void ResultPane::showProgress() { m_poll.start(); }

void ResultPane::showText(const QString& text) {
  m_poll.stop();
  m_progress->hide();
  showNotice(text);
}

void ResultPane::showNotice(const QString& text) {
  m_text->setText(text);
  m_retry->hide();
  setCurrentWidget(m_notice);
}

}  // namespace ckptscope::ui
