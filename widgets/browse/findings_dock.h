#pragma once

#include <QDockWidget>

#include "widgets/session/session.h"

class QLabel;
class QPushButton;

namespace ckptscope::ui {

class TextTable;

// Lists the findings, with an explanation and advice for the selected finding.
class FindingsDock : public QDockWidget {
  Q_OBJECT

 public:
  explicit FindingsDock(Session& session, QWidget* parent = nullptr);

  // Shows the number of findings, and toggles the dock.
  QAction* summaryAction() const { return m_summary; }

 Q_SIGNALS:
  void chosen(const ckptscope::Finding& finding);
  void fixRequested(const ckptscope::Step& step);

 private:
  void showFindings();
  void showSummary();
  void explain(int row);

  Session& m_session;
  QAction* m_summary;
  TextTable* m_list;
  QLabel* m_explanation;
  QPushButton* m_fix;
  std::optional<Step> m_step;
};

}  // namespace ckptscope::ui
