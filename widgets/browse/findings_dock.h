#pragma once

#include <QDockWidget>

#include "widgets/session/session.h"

class QLabel;
class QPushButton;

namespace ckptscope::ui {

class TextTable;

// The findings, each with what it means and what to do.
class FindingsDock : public QDockWidget {
  Q_OBJECT

 public:
  explicit FindingsDock(Session& session, QWidget* parent = nullptr);

  // Says how many there are, and shows or hides the dock.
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
