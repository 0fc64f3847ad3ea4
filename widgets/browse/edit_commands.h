#pragma once

#include <map>

#include <QObject>

#include "core/edit/step.h"
#include "widgets/session/document.h"

class QAction;
class QMenu;

namespace ckptscope::ui {

class BrowsePage;
class Session;

// Turns the user's actions on the Browse page into edit steps.
class EditCommands : public QObject {
  Q_OBJECT

 public:
  EditCommands(Session& session, BrowsePage& page);

  QAction* undoAction() const { return m_undo; }
  QAction* redoAction() const { return m_redo; }
  // The actions for the Edit menu and the tree's context menu, with separators and submenus.
  const QList<QAction*>& actions() const { return m_actions; }

  // Opens the step dialog. If `position` is given, the result replaces the step at that position.
  void askFor(const Step& step, std::optional<size_t> position = {});

 private:
  void createActions();
  QAction* actionFor(Step::Action action, bool asks = true);
  QAction* submenu(const QString& title, const QList<QAction*>& items);
  void enableActions();
  // Returns a step that applies to the selection, with default values filled in.
  Step draftOf(Step::Action action) const;
  void renameInPlace();
  void setCells(const TensorRef& tensor, const Box& cells, const QString& text);
  void selectResult();

  Session& m_session;
  BrowsePage& m_page;
  QAction* m_undo;
  QAction* m_redo;
  QList<QAction*> m_actions;
  std::multimap<Step::Action, QAction*> m_stepActions;
  QList<QAction*> m_selectionActions;
  std::string m_resultToSelect;
};

}  // namespace ckptscope::ui
