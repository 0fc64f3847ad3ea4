#pragma once

#include <QWidget>

#include "core/output/writer.h"
#include "core/warmstart/exports.h"
#include "widgets/common/message_bar.h"
#include "widgets/warmstart/plan_document.h"

class QComboBox;
class QHBoxLayout;
class QPushButton;

namespace ckptscope::ui {

class CodeEdit;

// Shows the plan in the chosen export format, kept up to date, for copying or saving.
class ExportPanel : public QWidget {
  Q_OBJECT

 public:
  explicit ExportPanel(PlanDocument& document, QWidget* parent = nullptr);

  // Asks the user for the destination, as soon as the plan proves to be exportable.
  void saveWhenReady();

 Q_SIGNALS:
  void finished(ckptscope::ui::MessageBar::Kind kind, const QString& message);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  struct Shown;

  void save();
  void write(const PreviewPtr& preview, const Destination& to);
  void showRemedies(const std::vector<Remedy>& remedies);
  void showPlan();
  void refresh();
  void showDraft(const absl::StatusOr<Shown>& draft);

  PlanDocument& m_document;
  Job m_draftJob;
  Job m_saveJob;
  QComboBox* m_form;
  MessageBar* m_notes;
  QHBoxLayout* m_remedies;
  CodeEdit* m_code;
  QPushButton* m_copy;
  QPushButton* m_save;
  bool m_savesWhenReady = false;
  QString m_whole;  // The full text. A long preview shows only the start.
};

}  // namespace ckptscope::ui
