#pragma once

#include <QObject>

#include "core/edit/save_revision.h"
#include "widgets/common/message_bar.h"
#include "widgets/session/session.h"

class QAction;

namespace ckptscope::ui {

// Writes the edited checkpoint, reads and writes recipes, and asks before unsaved steps are
// discarded.
class EditSaver : public QObject {
  Q_OBJECT

 public:
  // `window` owns this object, and is the parent of its dialogs.
  EditSaver(Session& session, QWidget* window);
  ~EditSaver() override;

  QAction* const saveAs;
  QAction* const applyRecipe;
  QAction* const saveRecipe;

  // If there are unsaved steps or a save is in progress, asks the user and waits for the answer.
  bool mayDiscard();

 Q_SIGNALS:
  void message(MessageBar::Kind kind, const QString& text);
  void saved(const ckptscope::Saved& saved);

 private:
  void enableActions();
  void startSaving();
  void askWhere(bool isPlain);
  void write(const Destination& destination);
  void finishWriting(const Destination& destination, const Recipe& steps,
                     const absl::StatusOr<Saved>& result);
  void readRecipe();
  void writeRecipe();
  void markSaved(const Recipe& steps);
  void fail(const absl::Status& status);
  void waitForJob();

  Session& m_session;
  QWidget* m_window;
  Job m_job;
  Job m_recipeJob;
};

}  // namespace ckptscope::ui
