#pragma once

#include <QWidget>

#include "widgets/warmstart/plan_document.h"

class QLabel;
class QLineEdit;
class QPushButton;

namespace ckptscope::ui {

// A box for a regular expression. It shows the matches as the user types, and can include or
// exclude them.
class PatternBox : public QWidget {
  Q_OBJECT

 public:
  explicit PatternBox(PlanDocument& document, QWidget* parent = nullptr);

  void takeFocus();

 Q_SIGNALS:
  // `items` index the current preview's target.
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
