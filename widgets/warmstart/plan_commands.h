#pragma once

#include <QObject>

#include "widgets/warmstart/plan_document.h"

class QAction;

namespace ckptscope::ui {

// New, open, save, undo and redo, with the questions that keep a plan from being lost.
class PlanCommands : public QObject {
  Q_OBJECT

 public:
  // Dialogs appear over `page`.
  PlanCommands(PlanDocument& document, QWidget* page);

  // If there are unsaved edits, asks what to do with them. False if the user backs out.
  bool mayDiscard();

  QAction* const startOver;
  QAction* const open;
  QAction* const save;
  QAction* const saveAs;
  QAction* const undo;
  QAction* const redo;

 private:
  bool startSaving(bool asksForName);

  PlanDocument& m_document;
  QWidget* m_page;
};

}  // namespace ckptscope::ui
