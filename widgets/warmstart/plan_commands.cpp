#include "widgets/warmstart/plan_commands.h"

#include <QAction>
#include <QEventLoop>
#include <QFileDialog>
#include <QMessageBox>

#include "widgets/common/controls.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

PlanCommands::PlanCommands(PlanDocument& document, QWidget* page)
    : QObject(page),
      startOver(new QAction(tr("&New Plan"), this)),
      open(new QAction(themedIcon("folder"), tr("Open P&lan…"), this)),
      save(new QAction(themedIcon("save"), tr("Sa&ve Plan"), this)),
      saveAs(new QAction(tr("Save Plan &As…"), this)),
      undo(makeUndoAction(document.undoStack(), this)),
      redo(makeRedoAction(document.undoStack(), this)),
      m_document(document),
      m_page(page) {
  save->setShortcut(QKeySequence::Save);
  saveAs->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_S);
  connect(startOver, &QAction::triggered, this, [this] {
    if (mayDiscard()) m_document.startOver();
  });
  connect(open, &QAction::triggered, this, [this] {
    if (!mayDiscard()) return;
    const QString path = QFileDialog::getOpenFileName(m_page, tr("Open a Warm-Start Plan"),
                                                      fromPath(m_document.file()),
                                                      tr("Plans (*.json);;All files (*)"));
    if (!path.isEmpty()) m_document.open(toPath(path));
  });
  connect(save, &QAction::triggered, this, [this] { startSaving(false); });
  connect(saveAs, &QAction::triggered, this, [this] { startSaving(true); });
}

bool PlanCommands::mayDiscard() {
  if (m_document.undoStack().isClean()) return true;
  const auto answer = QMessageBox::question(
      m_page, tr("Warm Start"), tr("Save the changes to the warm-start plan?"),
      QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, QMessageBox::Save);
  if (answer != QMessageBox::Save) return answer == QMessageBox::Discard;
  if (!startSaving(false)) return false;
  QEventLoop loop;
  connect(&m_document, &PlanDocument::saved, &loop, &QEventLoop::quit);
  connect(&m_document, &PlanDocument::failed, &loop, &QEventLoop::quit);
  loop.exec(QEventLoop::ExcludeUserInputEvents);
  return m_document.undoStack().isClean();
}

bool PlanCommands::startSaving(bool asksForName) {
  std::filesystem::path file = m_document.file();
  if (asksForName || file.empty())
    file = toPath(askForNewFile(m_page, tr("Save the Plan"), u"warm_start_plan"_s,
                                {{tr("Plan"), u"json"_s}}));
  if (!file.empty()) m_document.save(file);
  return !file.empty();
}

}  // namespace ckptscope::ui
