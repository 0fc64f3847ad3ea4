#include "widgets/edit/edit_saver.h"

#include <QAction>
#include <QCoreApplication>
#include <QFileDialog>
#include <QProgressDialog>
#include <QTimer>

#include "core/edit/recipe_file.h"
#include "widgets/common/controls.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/edit/destination_dialog.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/checkpoint_button.h"

namespace ckptscope::ui {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<RevisionPtr> wholeRevision(const EditStore::Replayer& replayer, const Recipe& steps,
                                          const Work& work) {
  const Replay replay = replayer(steps, work);
  if (replay.error.ok()) return replay.revision;
  // The step's own status code could be mistaken for an error about the destination.
  return absl::InvalidArgumentError(
      (replay.revision ? "step " + std::to_string(replay.steps.size() + 1) + " fails: " : "") +
      MessageOf(replay.error));
}

std::vector<fs::path> filesOfSteps(const Recipe& recipe) {
  std::vector<fs::path> files;
  for (const Step& step : recipe) files.insert(files.end(), step.files.begin(), step.files.end());
  return files;
}

// The name does not end in a number, so that it is not mistaken for a later save of the run.
fs::path suggestionFor(const Model& model) {
  const fs::path beside = stemOf(model).native() + "-edited";
  // A sample, or someone else's run, may lie in a read-only folder.
  const bool isReadOnly = !QFileInfo(fromPath(beside.parent_path())).isWritable();
  return isReadOnly ? toPath(QDir::homePath()) / beside.filename() : beside;
}

}  // namespace

EditSaver::EditSaver(Session& session, QWidget* window)
    : QObject(window),
      saveAs(new QAction(themedIcon("save"), tr("Save &As…"), this)),
      applyRecipe(new QAction(tr("A&pply Recipe…"), this)),
      saveRecipe(new QAction(tr("Sa&ve Recipe…"), this)),
      m_session(session),
      m_window(window),
      m_job(session.runner(), tr("Saving")),
      m_recipeJob(session.runner()) {
  saveAs->setShortcuts({Qt::CTRL | Qt::Key_S, Qt::CTRL | Qt::SHIFT | Qt::Key_S});
  saveAs->setToolTip(tr("Write a new checkpoint; the open one is never changed (Ctrl+S)"));
  applyRecipe->setStatusTip(tr("Apply the steps of a recipe to this checkpoint"));
  saveRecipe->setToolTip(
      tr("Save the steps, to apply them to another checkpoint here or with “ckpt edit --recipe”"));
  connect(saveAs, &QAction::triggered, this, &EditSaver::startSaving);
  connect(applyRecipe, &QAction::triggered, this, &EditSaver::readRecipe);
  connect(saveRecipe, &QAction::triggered, this, &EditSaver::writeRecipe);
  connect(&m_job, &Job::interrupted, this,
          [this] { Q_EMIT message(MessageBar::Kind::Note, tr("Saving was cancelled.")); });
  connect(&session.edits(), &EditStore::recipeChanged, this, &EditSaver::enableActions);
  session.setLeaveGuard([this] { return mayDiscard(); });
  enableActions();
}

EditSaver::~EditSaver() { m_session.setLeaveGuard({}); }

bool EditSaver::mayDiscard() {
  waitForJob();
  const EditStore& edits = m_session.edits();
  if (!edits.hasUnsavedSteps()) return true;
  const auto answer = ask(m_window, tr("Unsaved Changes"),
                          tr("%1 on %2 will be lost. Save an edited copy?")
                              .arg(countedText(std::ssize(edits.recipe()), "step"),
                                   shortPathText(m_session.save()->address.path())),
                          QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel);
  if (answer != QMessageBox::Save) return answer == QMessageBox::Discard;
  startSaving();
  waitForJob();
  return !edits.hasUnsavedSteps();
}

void EditSaver::enableActions() {
  const std::shared_ptr<const Model>& original = m_session.edits().original();
  for (QAction* action : {saveAs, applyRecipe})
    action->setEnabled(original && CheckEditable(original->save()).ok());
  saveRecipe->setEnabled(!m_session.edits().recipe().empty());
}

void EditSaver::startSaving() {
  if (m_job.isRunning()) {
    Q_EMIT message(MessageBar::Kind::Note,
                   tr("A save is still running. Wait for it, or cancel it in the status bar."));
    return;
  }
  const EditStore& edits = m_session.edits();
  if (!edits.original()->description().package) {
    askWhere(true);
    return;
  }
  m_job.start(
      [replayer = edits.replayer(), steps = edits.recipe()](const Work& work) {
        CKPT_ASSIGN_OR_RETURN(const RevisionPtr revision, wholeRevision(replayer, steps, work));
        return CheckFitsPackage(*revision, work);
      },
      [this](const absl::Status& fits) {
        if (fits.ok()) {
          askWhere(false);
          return;
        }
        if (!absl::IsFailedPrecondition(fits)) {
          fail(fits);
          return;
        }
        const QString question =
            tr("With these steps %1.\n\nSave a plain checkpoint instead?").arg(errorText(fits));
        if (ask(m_window, tr("Save As"), question, QMessageBox::Yes | QMessageBox::Cancel) ==
            QMessageBox::Yes)
          askWhere(true);
      });
}

void EditSaver::askWhere(bool isPlain) {
  if (!m_session.edits().original() || !saveAs->isEnabled()) return;
  const Model& model = *m_session.edits().original();
  const bool isFolder = !isPlain && model.description().package;
  const QString title =
      isFolder ? tr("Save as a New %1 Folder").arg(displayText(model.description().package->title))
               : tr("Save as a New Checkpoint");
  if (std::optional<Destination> destination =
          askForDestination(m_window, title, model, suggestionFor(model))) {
    destination->is_plain = isPlain;
    write(*destination);
  }
}

void EditSaver::write(const Destination& destination) {
  const EditStore& edits = m_session.edits();
  m_job.start(
      [replayer = edits.replayer(), steps = edits.recipe(),
       destination](const Work& work) -> absl::StatusOr<Saved> {
        CKPT_ASSIGN_OR_RETURN(const RevisionPtr revision,
                              wholeRevision(replayer, steps, {work.stop}));
        return SaveRevision(*revision, destination, work);
      },
      [this, destination, steps = edits.recipe()](const absl::StatusOr<Saved>& result) {
        finishWriting(destination, steps, result);
      });
}

void EditSaver::finishWriting(const Destination& destination, const Recipe& steps,
                              const absl::StatusOr<Saved>& result) {
  if (result.ok()) {
    markSaved(steps);
    Q_EMIT saved(*result);
  } else if (!absl::IsAlreadyExists(result.status())) {
    fail(result.status());
  } else if (mayReplaceCheckpoint(m_window, tr("Save As"), result.status())) {
    Destination replacing = destination;
    replacing.may_replace = true;
    write(replacing);
  }
}

void EditSaver::readRecipe() {
  const QString path = QFileDialog::getOpenFileName(m_window, tr("Apply a Recipe"), {},
                                                    tr("Recipes (*.json);;All files (*)"));
  if (path.isEmpty()) return;
  m_recipeJob.start([file = toPath(path)](const Work&) { return ReadRecipe(file); },
                    [this](const absl::StatusOr<Recipe>& recipe) {
                      if (!recipe.ok()) {
                        Q_EMIT message(MessageBar::Kind::Error, errorText(recipe.status()));
                      } else if (m_session.edits().original() &&
                                 m_session.mayConnectTo(filesOfSteps(*recipe), tr("This recipe"))) {
                        m_session.edits().append(*recipe, tr("Apply Recipe"));
                      }
                    });
}

void EditSaver::writeRecipe() {
  const QString path =
      askForNewFile(m_window, tr("Save the Recipe"), u"recipe"_s, {{tr("Recipe"), u"json"_s}});
  if (path.isEmpty()) return;
  const Recipe steps = m_session.edits().recipe();
  m_recipeJob.start(
      [steps, file = toPath(path), save = *m_session.save()](const Work&) {
        return WriteRecipe(steps, file, InputFiles(save));
      },
      [this, steps, path](const absl::Status& written) {
        if (!written.ok()) {
          fail(written);
          return;
        }
        markSaved(steps);
        Q_EMIT message(MessageBar::Kind::Note,
                       tr("Wrote the recipe %1.").arg(displayText(path.toStdString())));
      });
}

void EditSaver::markSaved(const Recipe& steps) {
  if (m_session.edits().recipe() == steps) m_session.edits().undoStack().setClean();
}

void EditSaver::fail(const absl::Status& status) {
  Q_EMIT message(MessageBar::Kind::Error, tr("Nothing was saved: %1").arg(errorText(status)));
}

void EditSaver::waitForJob() {
  if (!m_job.isRunning()) return;
  constexpr int kWhole = 1000;
  QProgressDialog progress(tr("Saving…"), tr("Cancel"), 0, kWhole, m_window);
  progress.setWindowModality(Qt::WindowModal);
  progress.setAutoReset(false);
  progress.show();
  QTimer poll;
  poll.start(50);
  // A job's last step may ask a question, and start another job.
  while (m_job.isRunning() && !progress.wasCanceled()) {
    QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    progress.setValue(static_cast<int>(m_job.fraction() * kWhole));
  }
  m_job.stop();
}

}  // namespace ckptscope::ui
