#pragma once

#include <deque>
#include <functional>

#include <QUndoStack>

#include "core/edit/replay.h"
#include "widgets/jobs/job.h"

namespace ckptscope::ui {

// Holds the user's edit steps for the open save, and their results.
class EditStore : public QObject {
  Q_OBJECT

 public:
  // A function that a job can call to replay steps, starting from the longest cached prefix.
  using Replayer = std::function<Replay(std::span<const Step>, const Work&)>;

  explicit EditStore(JobRunner& runner);

  // A null model closes the save. The steps are kept only if `keepsSteps` is set.
  void setOriginal(std::shared_ptr<const Model> model, bool keepsSteps);
  const std::shared_ptr<const Model>& original() const { return m_original; }

  const Recipe& recipe() const { return m_recipe; }
  // Lags behind the recipe while isBusy(). Without steps, the replay may have no revision.
  const Replay& replay() const { return m_replay; }
  Replayer replayer() const;
  bool isBusy() const { return m_tryJob.isRunning() || m_replayJob.isRunning(); }
  bool hasUnsavedSteps() const { return !m_recipe.empty() && !m_undoStack.isClean(); }
  QUndoStack& undoStack() { return m_undoStack; }

  // These change the recipe only if the step succeeds, and otherwise emit refused().
  void add(const Step& step);
  void replace(size_t position, const Step& step);
  // These change the recipe even if a step then fails. The failure is reported in replay().
  void remove(size_t position);
  void append(const Recipe& steps, const QString& title);
  // Caches a replay, so that it is not computed again.
  void remember(const Replay& replay);

 Q_SIGNALS:
  void recipeChanged();
  void replayed();
  void added(const ckptscope::Step& step);
  void refused(const QString& message);

 private:
  class Change;
  struct PendingStep {
    Step step;
    std::optional<size_t> position;  // Empty means append.
  };

  void tryNext();
  void setRecipe(Recipe recipe);

  std::shared_ptr<const Model> m_original;
  Recipe m_recipe;
  Replay m_replay;
  std::deque<Replay> m_known;  // Newest first.
  std::deque<PendingStep> m_pendingSteps;
  QUndoStack m_undoStack;
  Job m_tryJob;
  Job m_replayJob;
};

}  // namespace ckptscope::ui
