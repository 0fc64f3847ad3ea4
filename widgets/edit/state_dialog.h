#pragma once

#include <QDialog>

#include "core/model/locate.h"
#include "core/output/run_state.h"
#include "widgets/jobs/job.h"

class QComboBox;
class QPlainTextEdit;
class QPushButton;

namespace ckptscope::ui {

class MessageBar;

// Shows a run's state file beside a rewritten version, which the user can save. The dialog deletes
// itself when it is closed.
class StateDialog : public QDialog {
  Q_OBJECT

 public:
  // The save with `prefix` is initially selected as the latest.
  StateDialog(JobRunner& runner, const Format& format, const Address& prefix, QWidget* parent);

 Q_SIGNALS:
  void written(const QString& message);

 private:
  void plan();
  void write();

  std::vector<Save> m_saves;
  StateRewrite m_rewrite;
  QComboBox* m_latest;
  QPlainTextEdit* m_old;
  QPlainTextEdit* m_new;
  MessageBar* m_message;
  QPushButton* m_write = nullptr;
  Job m_job;
};

}  // namespace ckptscope::ui
