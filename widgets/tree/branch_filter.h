#pragma once

#include <QWidget>

#include "widgets/jobs/job.h"

class QLabel;

namespace ckptscope::ui {

class BranchView;
class FilterEdit;
class MessageBar;

// The box above a BranchView that filters its rows by name.
class BranchFilter : public QWidget {
  Q_OBJECT

 public:
  BranchFilter(BranchView& view, JobRunner& runner, QWidget* parent = nullptr);

  QAction* focusAction() const { return m_focus; }

 private:
  void match();

  BranchView& m_view;
  FilterEdit* m_edit;
  QLabel* m_count;
  MessageBar* m_error;
  QAction* m_focus;
  Job m_job;
};

}  // namespace ckptscope::ui
