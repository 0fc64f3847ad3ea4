#pragma once

#include <QPlainTextEdit>

#include "widgets/jobs/job.h"
#include "widgets/session/document.h"

namespace ckptscope::ui {

// Shows one element in full: a number exactly and in large type, a string as text, and other bytes
// as a hex dump.
class ElementText : public QPlainTextEdit {
  Q_OBJECT

 public:
  explicit ElementText(JobRunner& runner, QWidget* parent = nullptr);

  void showElement(const TensorRef& tensor, const Index& index);

 Q_SIGNALS:
  // Emitted only for a tensor that has a single element.
  void edited(const ckptscope::ui::TensorRef& tensor, const QString& text);

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  void edit(const QString& typed);

  TensorRef m_editable;
  Job m_job;
};

}  // namespace ckptscope::ui
