#include "widgets/edit/changes_dock.h"

#include <utility>

#include <QAction>
#include <QHeaderView>
#include <QMainWindow>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/edit/edit_saver.h"
#include "widgets/edit/step_form.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

ChangesDock::ChangesDock(Session& session, const QList<QAction*>& undoActions,
                         const EditSaver& saver, QWidget* parent)
    : QDockWidget(tr("Changes"), parent),
      m_session(session),
      m_edits(session.edits()),
      m_summary(new QAction(themedIcon("edit"), tr("C&hanges"), this)),
      m_change(new QAction(themedIcon("edit"), tr("Change…"), this)),
      m_remove(new QAction(themedIcon("close"), tr("Remove"), this)),
      m_compare(new QAction(themedIcon("unequal"), tr("Compare &with Original"), this)),
      m_totals(new ElidedLabel),
      m_list(new TextTable(tr("Steps"))),
      m_explanation(makeLabel()) {
  setObjectName(u"changes"_s);
  setFeatures(DockWidgetClosable);
  m_summary->setCheckable(true);
  m_summary->setShortcut(Qt::CTRL | Qt::Key_H);
  m_summary->setToolTip(tr("Show the edit steps for this checkpoint (Ctrl+H)"));
  m_change->setToolTip(tr("Change the selected step (F2)"));
  m_change->setShortcut(Qt::Key_F2);
  m_remove->setToolTip(tr("Remove the selected step, and keep the later steps (Delete)"));
  m_remove->setShortcut(Qt::Key_Delete);
  m_compare->setToolTip(tr("Show what the steps change, on the Compare page"));
  for (QAction* action : {m_change, m_remove}) action->setShortcutContext(Qt::WidgetShortcut);
  m_totals->setObjectName(u"stepTotals"_s);
  emphasize(*m_totals, 1);
  m_list->addActions({m_change, m_remove});
  m_list->setContextMenuPolicy(Qt::ActionsContextMenu);
  m_list->setSelectionMode(QAbstractItemView::SingleSelection);
  m_list->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
  m_list->setMinimumHeight(6 * fontMetrics().height());
  m_explanation->setObjectName(u"stepNotes"_s);
  m_explanation->setWordWrap(true);
  m_explanation->setAlignment(Qt::AlignTop);
  m_explanation->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

  auto* header = makeFlush<QHBoxLayout>();
  header->addWidget(m_totals, 1);
  for (QAction* action : undoActions) header->addWidget(makeButton(action));
  for (QAction* action : {m_change, m_remove, m_compare, saver.saveRecipe, saver.saveAs}) {
    QToolButton* button = makeButton(action);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    header->addWidget(button);
  }
  auto* body = makeFlush<QHBoxLayout>();
  body->setSpacing(fontMetrics().height() / 2);
  body->addWidget(m_list, 2);
  body->addWidget(m_explanation, 1);
  setWidget(new QWidget);
  auto* layout = new QVBoxLayout(widget());
  layout->setContentsMargins(8, 0, 8, 0);
  layout->setSpacing(2);
  layout->addLayout(header);
  layout->addLayout(body, 1);

  connect(m_summary, &QAction::triggered, this, [this](bool isChecked) {
    // If the dock is open but behind another dock, raise it instead of hiding it.
    const bool isShown = isChecked || visibleRegion().isEmpty();
    m_summary->setChecked(isShown);
    isShown ? reveal() : hide();
    if (isShown) m_list->setFocus();
  });
  connect(toggleViewAction(), &QAction::toggled, m_summary, &QAction::setChecked);
  connect(m_change, &QAction::triggered, this, [this] {
    Q_EMIT changeRequested(m_edits.recipe().at(currentStep().value()), currentStep().value());
  });
  connect(m_remove, &QAction::triggered, this, [this] { m_edits.remove(currentStep().value()); });
  connect(m_list, &QTreeWidget::itemDoubleClicked, m_change, &QAction::trigger);
  connect(m_list, &QTreeWidget::currentItemChanged, this, &ChangesDock::explain);
  connect(&m_edits, &EditStore::recipeChanged, this, &ChangesDock::showSteps);
  connect(&m_edits, &EditStore::replayed, this, &ChangesDock::showSteps);
  connect(&session, &Session::documentChanged, this, &ChangesDock::showTotals);
  connect(&m_edits.undoStack(), &QUndoStack::cleanChanged, this, &ChangesDock::showTotals);
  showSteps();
}

void ChangesDock::setOffered(bool isOffered) {
  if (!isOffered && !isHidden()) {
    m_isHiddenForPage = true;
    hide();
  } else if (isOffered && std::exchange(m_isHiddenForPage, false) && !m_edits.recipe().empty()) {
    reveal();
  }
}

void ChangesDock::reveal() {
  const bool wasHidden = isHidden();
  show();
  raise();
  // Set the height explicitly, so that it stops following the panes' size hints.
  if (auto* window = qobject_cast<QMainWindow*>(parentWidget()); window != nullptr && wasHidden)
    window->resizeDocks({this}, {11 * fontMetrics().height()}, Qt::Vertical);
}

void ChangesDock::showSteps() {
  const Recipe& recipe = m_edits.recipe();
  const Replay& replay = m_edits.replay();
  const size_t listed = m_list->topLevelItemCount();
  size_t current =
      recipe.size() > listed ? recipe.size() - 1 : currentStep().value_or(recipe.size() - 1);
  const size_t applied = std::ranges::mismatch(recipe, replay.steps).in1 - recipe.begin();
  const bool hasFailed = !m_edits.isBusy() && !replay.error.ok() && applied < recipe.size();
  m_list->setColumns({tr("Step"), tr("Size after")}, 1);
  for (size_t i = 0; i < recipe.size(); ++i) {
    const QString waiting = hasFailed ? tr("not applied") : u"…"_s;
    QTreeWidgetItem* row =
        m_list->addRow({u"%1. %2"_s.arg(QString::number(i + 1), displayText(Describe(recipe[i]))),
                        i < applied ? bytesText(replay.outcomes[i].bytes) : waiting});
    if (i < applied && !replay.outcomes[i].notes.empty())
      row->setIcon(1, themedIcon("note", Tint::Accent));
    if (hasFailed && i == applied) row->setIcon(1, themedIcon("error", Tint::Error));
  }
  m_list->header()->setStretchLastSection(false);
  m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  m_list->setColumnWidth(1, 18 * fontMetrics().averageCharWidth());
  if (hasFailed) current = applied;
  m_list->setCurrentItem(m_list->topLevelItem(static_cast<int>(current)));
  if (hasFailed || (listed == 0 && !recipe.empty())) reveal();
  explain();
  showTotals();
}

void ChangesDock::showTotals() {
  const int64_t steps = std::ssize(m_edits.recipe());
  const Replay& replay = m_edits.replay();
  m_summary->setIconText(steps == 0 ? tr("No changes") : countedText(steps, "change"));
  m_compare->setEnabled(m_session.document() && m_session.document()->revision);
  if (steps == 0 || replay.outcomes.empty()) {
    m_totals->setText(steps == 0 ? tr("No changes") : countedText(steps, "step"));
    return;
  }
  m_totals->setText(tr("%1 · %2 → %3 · %4")
                        .arg(countedText(steps, "step"), bytesText(replay.revision->original_bytes),
                             bytesText(replay.outcomes.back().bytes),
                             m_edits.hasUnsavedSteps() ? tr("not saved") : tr("saved")));
}

void ChangesDock::explain() {
  const std::optional<size_t> step = currentStep();
  const Replay& replay = m_edits.replay();
  for (QAction* action : {m_change, m_remove}) action->setEnabled(step.has_value());
  QString text =
      tr("Select a variable and press F2 to rename it or Delete to drop it, type into a cell, or "
         "choose a step from the Edit menu. Your original files are never changed.");
  if (step && *step < replay.outcomes.size()) {
    text = linesText(replay.outcomes[*step].notes);
    if (text.isEmpty()) text = StepForm::specOf(replay.steps[*step].action).explanation;
  } else if (step && !replay.error.ok()) {
    text = *step == replay.outcomes.size()
               ? tr("This step fails: %1. Change or remove the step.").arg(errorText(replay.error))
               : tr("This step was not applied, because an earlier step fails.");
  }
  m_explanation->setText(text);
}

std::optional<size_t> ChangesDock::currentStep() const {
  const int row = m_list->indexOfTopLevelItem(m_list->currentItem());
  return row >= 0 && std::cmp_less(row, m_edits.recipe().size()) ? std::optional<size_t>(row)
                                                                 : std::nullopt;
}

}  // namespace ckptscope::ui
