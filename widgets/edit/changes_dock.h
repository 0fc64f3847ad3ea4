#pragma once

#include <QDockWidget>

#include "core/edit/step.h"

class QLabel;

namespace ckptscope::ui {

class EditSaver;
class EditStore;
class Session;
class TextTable;

// Lists the edit steps so far, each with its result.
class ChangesDock : public QDockWidget {
  Q_OBJECT

 public:
  ChangesDock(Session& session, const QList<QAction*>& undoActions, const EditSaver& saver,
              QWidget* parent = nullptr);

  // Shows the number of steps, and toggles the dock.
  QAction* summaryAction() const { return m_summary; }
  QAction* compareAction() const { return m_compare; }

  // Hides the dock on pages that do not show edits, and restores it on pages that do.
  void setOffered(bool isOffered);

 Q_SIGNALS:
  void changeRequested(const ckptscope::Step& step, size_t position);

 private:
  void reveal();
  void showSteps();
  void showTotals();
  void explain();
  std::optional<size_t> currentStep() const;

  Session& m_session;
  EditStore& m_edits;
  QAction* m_summary;
  QAction* m_change;
  QAction* m_remove;
  QAction* m_compare;
  QLabel* m_totals;
  TextTable* m_list;
  QLabel* m_explanation;
  bool m_isHiddenForPage = false;
};

}  // namespace ckptscope::ui
