#pragma once

#include <QTimer>
#include <QWidget>

#include "widgets/session/session.h"

class QLabel;
class QProgressBar;
class QToolButton;

namespace ckptscope::ui {

// A status bar widget that shows the progress of the newest long job with a Cancel button, or a
// Resume button after a cancel.
class ActivityIndicator : public QWidget {
  Q_OBJECT

 public:
  explicit ActivityIndicator(Session& session, QWidget* parent = nullptr);

  QAction* cancelAction() const { return m_cancel; }

 private:
  void refresh();

  Session& m_session;
  QLabel* m_downloaded;
  QLabel* m_label;
  QProgressBar* m_bar;
  QAction* m_cancel;
  QToolButton* m_cancelButton;
  QToolButton* m_resumeButton = nullptr;
  QTimer m_poll;
};

}  // namespace ckptscope::ui
