#pragma once

#include <QWidget>

#include "widgets/warmstart/plan_document.h"

class QComboBox;
class QLabel;

namespace ckptscope::ui {

class CodeEdit;
class MessageBar;

// An editor for the user's existing warm-start settings. The text becomes a rule of the plan as it
// is typed.
class PastePanel : public QWidget {
  Q_OBJECT

 public:
  explicit PastePanel(PlanDocument& document, QWidget* parent = nullptr);

  void takeFocus();
  void setText(const QString& text);

 private:
  void applyText();
  void showPlan();
  void showOutcome();

  PlanDocument& m_document;
  CodeEdit* m_text;
  QComboBox* m_api;
  QLabel* m_reading;
  MessageBar* m_error;
  bool m_hasChosenApi = false;
};

}  // namespace ckptscope::ui
