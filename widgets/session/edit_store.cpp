#include "widgets/session/edit_store.h"

#include <utility>

#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

// A recipe is small, so each undo command stores a full copy.
class EditStore::Change : public QUndoCommand {
 public:
  Change(EditStore& store, const QString& title, Recipe after)
      : QUndoCommand(withoutMnemonics(shortened(title))),
        m_store(store),
        m_before(store.recipe()),
        m_after(std::move(after)) {}

  void undo() override { m_store.setRecipe(m_before); }
  void redo() override { m_store.setRecipe(m_after); }

 private:
  // Keeps the title short enough for a menu.
  static QString shortened(const QString& title) {
    constexpr qsizetype kLongest = 48;
    return title.size() > kLongest ? title.first(kLongest) + u'…' : title;
  }

  EditStore& m_store;
  Recipe m_before;
  Recipe m_after;
};

EditStore::EditStore(JobRunner& runner)
    : m_tryJob(runner, tr("Applying")), m_replayJob(runner, tr("Applying")) {
  connect(&m_replayJob, &Job::interrupted, this, [this] {
    m_replay = {.error =
                    absl::CancelledError("the steps were not applied; reload (F5) to continue")};
    Q_EMIT replayed();
  });
  connect(&m_tryJob, &Job::interrupted, this, [this] {
    m_pendingSteps.clear();
    Q_EMIT refused(tr("The step was cancelled."));
  });
}

void EditStore::setOriginal(std::shared_ptr<const Model> model, bool keepsSteps) {
  m_tryJob.stop();
  m_pendingSteps.clear();
  m_known.clear();
  m_replay = {};
  m_original = std::move(model);
  setRecipe(keepsSteps ? m_recipe : Recipe());
  if (!keepsSteps) m_undoStack.clear();
}

EditStore::Replayer EditStore::replayer() const {
  return [original = m_original, known = m_known](std::span<const Step> steps, const Work& work) {
    const Replay* nearest = nullptr;
    for (const Replay& replay : known) {
      if (replay.Begins(steps) &&
          (nearest == nullptr || replay.steps.size() > nearest->steps.size()))
        nearest = &replay;
    }
    if (nearest != nullptr) return nearest->Continued(steps, work);
    absl::StatusOr<Revision> start = Revision::Of(original);
    if (!start.ok()) return Replay{.error = start.status()};
    return Replay{.revision = std::make_shared<const Revision>(*std::move(start))}.Continued(steps,
                                                                                             work);
  };
}

void EditStore::add(const Step& step) {
  m_pendingSteps.push_back({step});
  if (!m_tryJob.isRunning()) tryNext();
}

void EditStore::replace(size_t position, const Step& step) {
  m_pendingSteps.push_back({step, position});
  if (!m_tryJob.isRunning()) tryNext();
}

void EditStore::remove(size_t position) {
  Recipe recipe = m_recipe;
  recipe.erase(recipe.begin() + position);
  m_undoStack.push(new Change(*this, tr("Remove Step %1").arg(position + 1), std::move(recipe)));
}

void EditStore::append(const Recipe& steps, const QString& title) {
  Recipe recipe = m_recipe;
  recipe.insert(recipe.end(), steps.begin(), steps.end());
  m_undoStack.push(new Change(*this, title, std::move(recipe)));
}

void EditStore::remember(const Replay& replay) {
  // Each replay holds a full tensor listing, which can be tens of megabytes.
  constexpr size_t kMostKnown = 3;
  if (!replay.revision || replay.revision->original != m_original) return;
  std::erase_if(m_known, [&](const Replay& known) { return known.steps == replay.steps; });
  m_known.push_front(replay);
  if (m_known.size() > kMostKnown) m_known.pop_back();
}

void EditStore::tryNext() {
  std::erase_if(m_pendingSteps,
                [&](const PendingStep& pending) { return pending.position >= m_recipe.size(); });
  if (m_pendingSteps.empty()) return;
  const size_t position = m_pendingSteps.front().position.value_or(m_recipe.size());
  Recipe recipe = m_recipe;
  recipe.resize(std::max(recipe.size(), position + 1));
  recipe[position] = m_pendingSteps.front().step;
  m_tryJob.start(
      [replay = replayer(), recipe, position](const Work& work) {
        return replay(std::span(recipe).first(position + 1), work);
      },
      [this, recipe, position](const Replay& tried) {
        const Step step = m_pendingSteps.front().step;
        m_pendingSteps.pop_front();
        const QString title = displayText(Describe(step));
        if (tried.error.ok()) {
          remember(tried);
          const bool isNew = position == m_recipe.size();
          m_undoStack.push(
              new Change(*this, isNew ? title : tr("Change Step %1").arg(position + 1), recipe));
          if (isNew) Q_EMIT added(step);
        } else if (tried.steps.size() < position && tried.revision) {
          Q_EMIT refused(tr("Change or remove step %1 first: %2")
                             .arg(QString::number(tried.steps.size() + 1), errorText(tried.error)));
        } else {
          Q_EMIT refused(u"%1: %2"_s.arg(title, errorText(tried.error)));
        }
        tryNext();
      });
}

void EditStore::setRecipe(Recipe recipe) {
  m_recipe = std::move(recipe);
  m_replayJob.stop();
  if (m_recipe.empty()) {
    m_replay = {};
  } else {
    m_replayJob.start(
        [replay = replayer(), steps = m_recipe](const Work& work) { return replay(steps, work); },
        [this](Replay replay) {
          remember(replay);
          m_replay = std::move(replay);
          Q_EMIT replayed();
        });
  }
  // The pending step was being tried on the old recipe, so start it again.
  if (m_tryJob.isRunning()) {
    m_tryJob.stop();
    tryNext();
  }
  Q_EMIT recipeChanged();
  if (m_recipe.empty()) Q_EMIT replayed();
}

}  // namespace ckptscope::ui
