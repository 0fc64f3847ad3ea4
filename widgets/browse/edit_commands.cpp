#include "widgets/browse/edit_commands.h"

#include <utility>

#include <QMenu>
#include <QMessageBox>

#include "core/base/text.h"
#include "core/edit/eviction.h"
#include "core/model/slot_names.h"
#include "widgets/browse/browse_page.h"
#include "widgets/common/controls.h"
#include "widgets/common/inline_editor.h"
#include "widgets/common/text.h"
#include "widgets/edit/step_dialog.h"
#include "widgets/edit/step_form.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

using enum Step::Action;

Subject subjectOf(const Document& document, NodeId node) {
  if (node == NameTree::kRoot) return {};
  return {ValidUtf8(document.tree.PathOf(node)),
          document.view ? Subject::By::kName : Subject::By::kKey};
}

bool isForTables(Step::Action action) {
  return IsEviction(action) || action == kRepartition || action == kRepairTables;
}

// Whether the checkpoint has anything that `action` could apply to.
bool isApplicable(const Document& document, Step::Action action) {
  const Model& model = *document.model;
  const auto has = [&](Role role) {
    return document.summary.bytes_by_role.at(static_cast<size_t>(role)) > 0;
  };
  if (!CheckEditable(model.save()).ok()) return false;
  // Keyed tables are listed first among the variables.
  if (isForTables(action))
    return !model.variables().empty() && model.variables().front().table != nullptr;
  if (action == kStripOptimizer || action == kResetOptimizer)
    return has(Role::kSlot) || has(Role::kCounter);
  if (action == kSetStep)
    return model.global_step() ||
           std::ranges::count(model.stored().listing().values, "global_step", &PlainValue::key) > 0;
  if (action == kDropLost) return !model.stored().problems().empty();
  return action != kUseAverages || has(Role::kMovingAverage);
}

QString cellsText(const Box& cells) {
  QStringList axes;
  for (const Extent& extent : cells)
    axes << (extent.length == 1 ? QString::number(extent.start)
                                : u"%1:%2"_s.arg(extent.start).arg(extent.end()));
  return axes.join(u", "_s);
}

}  // namespace

EditCommands::EditCommands(Session& session, BrowsePage& page)
    : QObject(&page),
      m_session(session),
      m_page(page),
      m_undo(makeUndoAction(session.edits().undoStack(), this)),
      m_redo(makeRedoAction(session.edits().undoStack(), this)) {
  createActions();
  VariableTree& tree = page.treePane().tree();
  tree.addActions(m_actions);
  connect(&tree, &VariableTree::nodeSelected, this, &EditCommands::enableActions);
  connect(&page.tensorPanel(), &TensorPanel::cellsEdited, this, &EditCommands::setCells);
  connect(&session.edits(), &EditStore::added, this, [this](const Step& step) {
    if (step.action == kRename && step.subject.by != Subject::By::kPattern)
      m_resultToSelect = step.value;
    if (step.action == kJoin) m_resultToSelect = step.subject.text;
    if (step.action == kSplit) m_resultToSelect = step.subject.text + "_0";
  });
  connect(&session, &Session::documentChanged, this, &EditCommands::selectResult);
  enableActions();
}

void EditCommands::askFor(const Step& step, std::optional<size_t> position) {
  (new StepDialog(m_session, step, position, &m_page))->open();
}

void EditCommands::createActions() {
  const auto separator = [this] {
    auto* line = new QAction(this);
    line->setSeparator(true);
    return line;
  };
  auto* rename = new QAction(tr("Re&name"), this);
  rename->setStatusTip(tr("Type a new name for the selected variable or scope"));
  rename->setShortcut(Qt::Key_F2);
  connect(rename, &QAction::triggered, this, &EditCommands::renameInPlace);
  m_stepActions.emplace(kRename, rename);
  QAction* drop = actionFor(kDrop, /*asks=*/false);
  drop->setShortcut(Qt::Key_Delete);
  m_selectionActions = {rename, drop};
  // Limit these shortcuts to the tree: other widgets use the same keys for cells and steps.
  for (QAction* action : std::as_const(m_selectionActions))
    action->setShortcutContext(Qt::WidgetShortcut);

  m_actions = {
      separator(),
      rename,
      drop,
      submenu(tr("Va&riables"), {actionFor(kRename), actionFor(kDrop), actionFor(kKeep),
                                 actionFor(kImport), actionFor(kDropLost)}),
      submenu(tr("&Values"), {actionFor(kSet), actionFor(kInit), actionFor(kReplaceNonFinite),
                              actionFor(kLoad), actionFor(kCast), actionFor(kMergeLora)}),
      submenu(tr("&Shape"), {actionFor(kResize), actionFor(kTranspose), actionFor(kRemap),
                             actionFor(kJoin), actionFor(kSplit), actionFor(kPartition)}),
      submenu(tr("&Optimizer"),
              {actionFor(kStripOptimizer, false), actionFor(kResetOptimizer, false),
               actionFor(kUseAverages), actionFor(kSetStep)}),
      submenu(tr("&Keyed Tables"),
              {actionFor(kEvictSteps), actionFor(kEvictL2), actionFor(kEvictFrequency),
               actionFor(kRepartition), actionFor(kRepairTables)}),
      separator()};
}

QAction* EditCommands::actionFor(Step::Action action, bool asks) {
  const StepSpec spec = StepForm::specOf(action);
  auto* item = new QAction(asks ? spec.title + u'…' : spec.title, this);
  item->setStatusTip(spec.explanation);
  connect(item, &QAction::triggered, this, [this, action, asks] {
    // The dialog says first which slots are only guessed to belong to what is dropped.
    const bool dropsGuesses =
        action == kDrop && std::ranges::any_of(m_session.document()->model->description().meanings,
                                               &Meaning::is_tie_guessed);
    asks || dropsGuesses ? askFor(draftOf(action)) : m_session.edits().add(draftOf(action));
  });
  m_stepActions.emplace(action, item);
  return item;
}

QAction* EditCommands::submenu(const QString& title, const QList<QAction*>& items) {
  auto* menu = new QMenu(title, m_page.treePane().tree().parentWidget());
  menu->addActions(items);
  return menu->menuAction();
}

void EditCommands::enableActions() {
  const DocumentPtr& document = m_session.document();
  for (const auto& [action, item] : m_stepActions)
    item->setEnabled(document && isApplicable(*document, action));
  if (m_page.treePane().tree().selectedNode() != NameTree::kRoot) return;
  for (QAction* action : std::as_const(m_selectionActions)) action->setEnabled(false);
}

Step EditCommands::draftOf(Step::Action action) const {
  const Document& document = *m_session.document();
  const NodeId node = m_page.treePane().tree().selectedNode();
  const std::optional<TensorId> tensor = document.tree.node(node).tensor;
  const Shape shape = tensor ? document.checkpoint->tensor(*tensor).shape : Shape();
  const bool isOnTable =
      tensor && document.model->variable(document.variableOf(*tensor)).table != nullptr;
  Step step{.action = action};
  if (!StepForm::specOf(action).subject.isEmpty() && action != kImport && action != kUseAverages &&
      (isOnTable || !isForTables(action)))
    step.subject = subjectOf(document, node);

  if (action == kRename) step.value = step.subject.text;
  if (action == kSet || action == kSetStep || action == kReplaceNonFinite) step.value = "0";
  if (action == kCast) step.value = "bfloat16";
  if (action == kSplit || action == kPartition || action == kRepartition) step.value = "2";
  if (action == kInit) step.fill = "auto";
  if (action == kResize || action == kRemap) step.fill = "0";
  if (action == kJoin) step.subject.text = std::string(WithoutNumber(step.subject.text).stem);
  if (action == kResize && !shape.empty()) {
    step.axis = isOnTable && shape.size() > 1 ? 1 : 0;
    step.value = std::to_string(shape[step.axis]);
  }
  return step;
}

void EditCommands::renameInPlace() {
  VariableTree& tree = m_page.treePane().tree();
  const QModelIndex row = tree.variables().indexOf(tree.selectedNode());
  const Document& document = *m_session.document();
  if (!row.isValid()) {
    askFor(draftOf(kRename));
    return;
  }
  const Subject subject = subjectOf(document, tree.selectedNode());
  const std::string shown = tree.variables().arrangement().isFlat()
                                ? subject.text
                                : ValidUtf8(document.tree.node(tree.selectedNode()).label);
  const std::string scope = subject.text.substr(0, subject.text.size() - shown.size());
  tree.scrollTo(row);
  InlineEditor::open(
      tree.viewport(), tree.visualRect(row), QString::fromStdString(shown),
      [this, subject, scope](const QString& typed) {
        const std::string name = scope + typed.toStdString();
        if (!typed.isEmpty() && name != subject.text)
          m_session.edits().add({.action = kRename, .subject = subject, .value = name});
      });
}

void EditCommands::setCells(const TensorRef& tensor, const Box& cells, const QString& text) {
  const Document& document = *tensor.document;
  Step step{.action = kSet,
            .subject = {ValidUtf8(tensor.info().key),
                        document.view ? Subject::By::kName : Subject::By::kKey},
            .value = text.toStdString(),
            .cells = cellsText(cells).toStdString()};
  if (VersionsDependOn(tensor.model(), tensor.variable())) {
    const auto answer = QMessageBox::question(
        &m_page, tr("Set the Global Step"),
        tr("Also shift the versions of the keyed tables, so that their rows keep their age?"),
        QMessageBox::Yes | QMessageBox::No | QMessageBox::Cancel, QMessageBox::Yes);
    if (answer == QMessageBox::Cancel) return;
    if (answer == QMessageBox::Yes) step = {.action = kSetStep, .value = step.value};
  }
  m_session.edits().add(step);
}

void EditCommands::selectResult() {
  if (m_resultToSelect.empty() || !m_page.select(std::exchange(m_resultToSelect, {}))) return;
  VariableTree& tree = m_page.treePane().tree();
  if (!m_session.document()->tree.node(tree.selectedNode()).tensor) tree.expandSelected();
}

}  // namespace ckptscope::ui
