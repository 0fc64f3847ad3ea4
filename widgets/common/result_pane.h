#pragma once

#include <QStackedWidget>
#include <QTimer>

#include "widgets/jobs/job.h"

class QLabel;
class QProgressBar;
class QPushButton;

namespace ckptscope::ui {

// Shows a job's result, its progress, or a message that explains why there is no result.
class ResultPane : public QStackedWidget {
  Q_OBJECT

 public:
  ResultPane(QWidget* content, const Job& job, QWidget* parent = nullptr);

  void showContent();
  // Keeps the old content for a moment, so that a quick job does not cause flicker.
  void showProgress();
  void showText(const QString& text);

 Q_SIGNALS:
  void retryRequested();

 private:
  void showNotice(const QString& text);

  const Job& m_job;
  QWidget* m_content;
  QWidget* m_notice;
  QLabel* m_text;
  QProgressBar* m_progress;
  QPushButton* m_retry;
  QTimer m_poll;
};

}  // namespace ckptscope::ui
