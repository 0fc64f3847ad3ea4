#pragma once

#include <QPlainTextEdit>

#include "widgets/session/document.h"
#include "widgets/session/job.h"

namespace ckptscope::ui {

// One element in full: a number exactly and large, a string as text, or other bytes as a hex dump.
class ElementText : public QPlainTextEdit {
  Q_OBJECT

 public:
  explicit ElementText(JobRunner& runner, QWidget* parent = nullptr);

  void showElement(const TensorRef& tensor, const Index& index);

 private:
  Job m_job;
};

}  // namespace ckptscope::ui
