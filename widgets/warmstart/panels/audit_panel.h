#pragma once

#include <QWidget>

#include "core/warmstart/audit.h"
#include "widgets/warmstart/plan_document.h"

class QCheckBox;
class QDoubleSpinBox;
class QLabel;

namespace ckptscope::ui {

class CheckpointButton;
class ResultPane;
class TextTable;

// Checks whether the warm start worked, by comparing the new run's first save with the sources and
// the plan.
class AuditPanel : public QWidget {
  Q_OBJECT

 public:
  explicit AuditPanel(PlanDocument& document, QWidget* parent = nullptr);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void invalidate();
  void run();
  void showAudit(const Audit& audit);

  PlanDocument& m_document;
  Job m_job;
  std::filesystem::path m_save;
  bool m_isStale = true;
  CheckpointButton* m_path;
  QCheckBox* m_checksPlan;
  QDoubleSpinBox* m_closeBelow;
  QLabel* m_summary;
  TextTable* m_table;
  ResultPane* m_result = nullptr;
};

}  // namespace ckptscope::ui
