#pragma once

#include <QWidget>

#include "core/warmstart/exports.h"
#include "widgets/common/message_bar.h"
#include "widgets/warmstart/plan_document.h"

class QComboBox;
class QPushButton;

namespace ckptscope::ui {

class CodeEdit;

// The plan in the chosen form, kept up to date, to be copied or saved.
class ExportPanel : public QWidget {
  Q_OBJECT

 public:
  explicit ExportPanel(PlanDocument& document, QWidget* parent = nullptr);

  // Asks where to.
  void save();

 Q_SIGNALS:
  void finished(ckptscope::ui::MessageBar::Kind kind, const QString& message);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  struct Shown;

  void showPlan();
  void refresh();
  void showDraft(const absl::StatusOr<Shown>& draft);

  PlanDocument& m_document;
  Job m_draftJob;
  Job m_saveJob;
  QComboBox* m_form;
  MessageBar* m_notes;
  CodeEdit* m_code;
  QPushButton* m_copy;
  QPushButton* m_save;
  QString m_whole;  // Of which a long preview shows only the start.
};

}  // namespace ckptscope::ui
