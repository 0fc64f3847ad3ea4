#pragma once

#include <QWidget>

#include "widgets/warmstart/plan_document.h"

class QLabel;
class QLineEdit;
class QPushButton;

namespace ckptscope::ui {

// A pattern whose matches show while it is typed, and which then includes or excludes them.
class PatternBox : public QWidget {
  Q_OBJECT

 public:
  explicit PatternBox(PlanDocument& document, QWidget* parent = nullptr);

  void takeFocus();

 Q_SIGNALS:
  // Items of the current preview's target.
  void matchesChanged(const std::vector<size_t>& items);

 private:
  void search();
  void showResult(const absl::StatusOr<std::vector<size_t>>& matches);
  void addRule(Rule::Action action);

  PlanDocument& m_document;
  Job m_job;
  QLineEdit* m_text;
  QLabel* m_count;
  QPushButton* m_include;
  QPushButton* m_exclude;
};

}  // namespace ckptscope::ui
