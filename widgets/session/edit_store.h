#pragma once

#include <deque>
#include <functional>

#include <QUndoStack>

#include "core/edit/replay.h"
#include "widgets/jobs/job.h"

namespace ckptscope::ui {

// The steps that the user has taken on the open save, and what comes of them.
class EditStore : public QObject {
  Q_OBJECT

 public:
  // Gives a job the replay of some steps, starting from the nearest that is known.
  using Replayer = std::function<Replay(std::span<const Step>, const Work&)>;

  explicit EditStore(JobRunner& runner);

  // Null closes it. The steps stay only if `keepsSteps`.
  void setOriginal(std::shared_ptr<const Model> model, bool keepsSteps);
  const std::shared_ptr<const Model>& original() const { return m_original; }

  const Recipe& recipe() const { return m_recipe; }
  // It lags behind the recipe while it isBusy. Without steps it may have no revision.
  const Replay& replay() const { return m_replay; }
  Replayer replayer() const;
  bool isBusy() const { return m_tryJob.isRunning() || m_replayJob.isRunning(); }
  bool hasUnsavedSteps() const { return !m_recipe.empty() && !m_undoStack.isClean(); }
  QUndoStack& undoStack() { return m_undoStack; }

  // These take effect only once the step has been applied; otherwise it is refused.
  void add(const Step& step);
  void replace(size_t position, const Step& step);
  // These take effect even if a step then fails, which is shown as such.
  void remove(size_t position);
  void append(const Recipe& steps, const QString& title);
  // Saves working it out again.
  void remember(const Replay& replay);

 Q_SIGNALS:
  void recipeChanged();
  void replayed();
  void added(const ckptscope::Step& step);
  void refused(const QString& message);

 private:
  class Change;
  struct Trial {
    Step step;
    std::optional<size_t> position;  // None for the end.
  };

  void tryNext();
  void setRecipe(Recipe recipe);

  std::shared_ptr<const Model> m_original;
  Recipe m_recipe;
  Replay m_replay;
  std::deque<Replay> m_known;  // Newest first.
  std::deque<Trial> m_trials;
  QUndoStack m_undoStack;
  Job m_tryJob;
  Job m_replayJob;
};

}  // namespace ckptscope::ui
