#include "widgets/edit/recovery_bar.h"

#include <QAction>
#include <QDir>
#include <QSettings>
#include <QUuid>

#include "core/edit/recipe_file.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {
namespace {

QString keyOf(const QString& id, const QString& field = {}) {
  return u"unsaved/%1/%2"_s.arg(id, field);
}

std::string bytesAt(const QSettings& settings, const QString& key) {
  return settings.value(key).toByteArray().toStdString();
}

absl::StatusOr<Recipe> stepsOf(const QSettings& settings, const QString& id) {
  return ParseRecipe(bytesAt(settings, keyOf(id, u"recipe"_s)), "/");
}

}  // namespace

RecoveryBar::RecoveryBar(Session& session, QSettings& settings, QWidget* parent)
    : MessageBar(parent),
      m_session(session),
      m_settings(settings),
      m_ownId(QUuid::createUuid().toString(QUuid::Id128)),
      m_restore(new QAction(tr("Restore"), this)),
      m_discard(new QAction(tr("Discard"), this)) {
  setObjectName(u"recovery"_s);
  m_restore->setToolTip(tr("Open that checkpoint and apply the steps again"));
  m_discard->setToolTip(tr("Discard the unsaved steps"));
  connect(m_restore, &QAction::triggered, this, &RecoveryBar::restore);
  connect(m_discard, &QAction::triggered, this, &RecoveryBar::dropOffer);
  // Follow the undo stack, since its clean state updates only after the recipe has changed.
  connect(&session.edits().undoStack(), &QUndoStack::indexChanged, this, &RecoveryBar::keepSteps);
  connect(&session.edits().undoStack(), &QUndoStack::cleanChanged, this, &RecoveryBar::keepSteps);
  offerNext();
}

void RecoveryBar::forget() {
  m_settings.remove(keyOf(m_ownId));
  m_ownLock.reset();
}

std::unique_ptr<QLockFile> RecoveryBar::lockOf(const QString& id) const {
  const QDir folder = QFileInfo(m_settings.fileName()).dir();
  folder.mkpath(u"."_s);
  auto lock = std::make_unique<QLockFile>(folder.filePath(u"unsaved-%1.lock"_s.arg(id)));
  lock->setStaleLockTime(0);
  return lock->tryLock() ? std::move(lock) : nullptr;
}

void RecoveryBar::keepSteps() {
  const EditStore& edits = m_session.edits();
  if (!edits.hasUnsavedSteps()) {
    forget();
    return;
  }
  const absl::StatusOr<std::string> text = RecipeText(edits.recipe(), "/");
  if (!text.ok()) return;
  if (!m_ownLock) m_ownLock = lockOf(m_ownId);
  m_settings.setValue(keyOf(m_ownId, u"path"_s),
                      QByteArray::fromStdString(edits.original()->save().indexes.front().text()));
  m_settings.setValue(keyOf(m_ownId, u"recipe"_s), QByteArray::fromStdString(*text));
}

void RecoveryBar::offerNext() {
  m_settings.beginGroup(u"unsaved"_s);
  const QStringList ids = m_settings.childGroups();
  m_settings.endGroup();
  clear();
  for (const QString& id : ids) {
    const absl::StatusOr<Recipe> steps = stepsOf(m_settings, id);
    if (id == m_ownId || !steps.ok() || !lockOf(id)) continue;
    m_offeredId = id;
    showOffer(Kind::Warning,
              tr("ckptscope exited without saving %1 on %2.")
                  .arg(countedText(std::ssize(*steps), "step"),
                       displayText(bytesAt(m_settings, keyOf(id, u"path"_s)))),
              {m_restore, m_discard});
    return;
  }
}

void RecoveryBar::restore() {
  const absl::StatusOr<Recipe> steps = stepsOf(m_settings, m_offeredId);
  if (!steps.ok()) {
    dropOffer();
    return;
  }
  m_session.open(bytesAt(m_settings, keyOf(m_offeredId, u"path"_s)), [this, recipe = *steps] {
    m_session.edits().append(recipe, tr("Restore Steps"));
    dropOffer();
  });
}

void RecoveryBar::dropOffer() {
  m_settings.remove(keyOf(m_offeredId));
  offerNext();
}

}  // namespace ckptscope::ui
