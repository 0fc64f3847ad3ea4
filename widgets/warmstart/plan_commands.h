#pragma once

#include <QObject>

#include "widgets/warmstart/plan_document.h"

class QAction;

namespace ckptscope::ui {

// The New, Open, Save, Undo and Redo commands for a plan. They ask before unsaved changes are lost.
class PlanCommands : public QObject {
  Q_OBJECT

 public:
  // `page` is the parent of the dialogs.
  PlanCommands(PlanDocument& document, QWidget* page);

  // If there are unsaved edits, asks what to do with them. Returns false if the user cancels.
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
