#pragma once

#include <QDockWidget>

#include "core/edit/step.h"

class QLabel;

namespace ckptscope::ui {

class EditSaver;
class EditStore;
class Session;
class TextTable;

// The steps taken so far, each with what came of it.
class ChangesDock : public QDockWidget {
  Q_OBJECT

 public:
  ChangesDock(Session& session, const QList<QAction*>& undoActions, const EditSaver& saver,
              QWidget* parent = nullptr);

  // Says how many there are, and shows or hides the dock.
  QAction* summaryAction() const { return m_summary; }
  QAction* compareAction() const { return m_compare; }

  // On pages that do not show the edits, it steps aside until it is offered again.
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
  bool m_isAside = false;
};

}  // namespace ckptscope::ui
