#pragma once

#include <QWidget>

#include "widgets/warmstart/plan_document.h"

class QComboBox;
class QMenu;
class QSpinBox;
class QFormLayout;

namespace ckptscope::ui {

class PatternBox;
class TextTable;

// Shows the plan's list of rules, and the options that apply to the whole plan.
class RulesPanel : public QWidget {
  Q_OBJECT

 public:
  explicit RulesPanel(PlanDocument& document, QWidget* parent = nullptr);

  PatternBox& patternBox() const { return *m_pattern; }

 Q_SIGNALS:
  void renameRequested();
  // For a rule that is edited in its own dialog.
  void remedyChosen(const ckptscope::Remedy& remedy, std::optional<size_t> item);

 private:
  QLayout* makeChoices();
  QLayout* makeRuleButtons();
  void fillPresets(QMenu& menu);
  void applyPreset(const QString& title, const std::vector<Rule>& rules, Plan::Carry carry);
  void editRule();
  void moveRule(int by);
  void removeRule();
  void showPlan();
  void showRules();
  void enableRuleActions();
  int currentRule() const;

  PlanDocument& m_document;
  PatternBox* m_pattern;
  TextTable* m_rules;
  QFormLayout* m_choices = nullptr;
  QComboBox* m_pairing = nullptr;
  QComboBox* m_optimizer = nullptr;
  QComboBox* m_step = nullptr;
  QSpinBox* m_stepsToLive = nullptr;
  QAction* m_edit = nullptr;
  QAction* m_up = nullptr;
  QAction* m_down = nullptr;
  QAction* m_remove = nullptr;
};

}  // namespace ckptscope::ui
