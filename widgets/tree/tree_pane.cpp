#include "widgets/tree/tree_pane.h"

#include <QAction>
#include <QClipboard>
#include <QComboBox>
#include <QGuiApplication>
#include <QLabel>
#include <QSettings>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/tree/jump_popup.h"

namespace ckptscope::ui {

namespace {

// Returns the name that a program would use. The tree spells slots and repeated names differently.
std::string nameOf(const Document& document, TensorId tensor) {
  if (!document.view) return document.checkpoint->tensor(tensor).key;
  const std::string& own = document.meaningOf(tensor).name;
  return own.empty() ? document.model->SubjectOf(document.variableOf(tensor)) : own;
}

}  // namespace

TreePane::TreePane(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_tree(new VariableTree(session)),
      m_filter(new FilterEdit(m_tree)),
      m_role(makeChoice(tr("Role"),
                        {tr("All roles"), tr("Trainable"), tr("Weights"), tr("Moving statistics"),
                         tr("Slots"), tr("Moving averages"), tr("Counters"), tr("Other")},
                        tr("Show only one kind of variable"))),
      m_matchCount(makeCaption()),
      m_filterError(new MessageBar) {
  createActions();
  m_matchCount->setObjectName(u"matchCount"_s);
  m_filterError->setDismissible(false);
  auto* controls = makeFlush<QHBoxLayout>();
  controls->addWidget(m_filter, 1);
  controls->addWidget(m_role);
  auto* views = makeFlush<QHBoxLayout>();
  views->addWidget(m_matchCount, 1);
  for (QAction* action :
       {m_actions.keys, m_actions.flat, m_actions.expandAll, m_actions.collapseAll}) {
    QToolButton* button = makeButton(action);
    if (action->isCheckable()) button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    views->addWidget(button);
  }
  auto* layout = makeFlush<QVBoxLayout>(this);
  layout->addLayout(controls);
  layout->addWidget(m_filterError);
  layout->addWidget(m_tree, 1);
  layout->addLayout(views);

  const VariableModel* model = &m_tree->variables();
  connect(m_filter, &FilterEdit::patternChanged, this, &TreePane::applyFilter);
  connect(&session, &Session::documentChanged, this, &TreePane::enableActions);
  enableActions();
  connect(m_role, &QComboBox::currentIndexChanged, this, &TreePane::applyRole);
  connect(model, &QAbstractItemModel::modelReset, this, &TreePane::showMatchCount);
  connect(model, &VariableModel::filterFailed, this, [this](const QString& message) {
    m_filterError->showMessage(MessageBar::Kind::Error, message);
  });
  connect(m_tree, &VariableTree::nodeSelected, this,
          [this](NodeId node) { m_actions.copyName->setEnabled(node != NameTree::kRoot); });
}

void TreePane::reveal(NodeId node) {
  const Arrangement& arrangement = m_tree->variables().arrangement();
  if (node != NameTree::kRoot && arrangement.isFiltered() && !arrangement.contains(node)) {
    m_filter->clear();
    m_role->setCurrentIndex(0);
  }
  m_tree->selectNode(node);
}

std::vector<TensorId> TreePane::matchesIn(NodeId scope) const {
  const Document& document = *m_session.document();
  const Arrangement& arrangement = m_tree->variables().arrangement();
  std::vector<TensorId> stored;
  for (NodeId node = scope; node < document.tree.node(scope).end; ++node) {
    if (!arrangement.contains(node) || !arrangement.isMatch(node)) continue;
    std::ranges::copy(document.storedTensorsOf(document.tree.node(node).tensor.value()),
                      std::back_inserter(stored));
  }
  return stored;
}

void TreePane::restoreLayout(const QSettings& settings) {
  m_tree->columns().restoreLayout(settings);
  m_actions.flat->setChecked(settings.value(u"tree/flat"_s, false).toBool());
}

void TreePane::saveLayout(QSettings& settings) const {
  m_tree->columns().saveLayout(settings);
  settings.setValue(u"tree/flat"_s, m_actions.flat->isChecked());
}

void TreePane::createActions() {
  const auto add = [this](const char* icon, const QString& text, const QKeySequence& keys,
                          auto slot) {
    QAction* action = addAction(themedIcon(icon), text, keys);
    action->setToolTip(
        u"%1 (%2)"_s.arg(action->iconText(), keys.toString(QKeySequence::NativeText)));
    connect(action, &QAction::triggered, this, slot);
    return action;
  };
  m_actions.find = add("search", tr("&Filter"), QKeySequence::Find, [this] {
    m_filter->setFocus();
    m_filter->selectAll();
  });
  m_actions.jump = add("next", tr("&Jump to Variable…"), Qt::CTRL | Qt::Key_P, &TreePane::jump);
  m_actions.copyName = add("copy", tr("Copy &Name"), QKeySequence::Copy, &TreePane::copyName);
  m_actions.expandAll = add("expand", tr("&Expand All"), Qt::CTRL | Qt::Key_BracketRight,
                            [this] { m_tree->expandEverything(); });
  m_actions.collapseAll = add("collapse", tr("C&ollapse All"), Qt::CTRL | Qt::Key_BracketLeft,
                              [this] { m_tree->collapseEverything(); });
  m_actions.flat = add("list", tr("Flat &List"), Qt::CTRL | Qt::Key_L, [] {});
  m_actions.flat->setCheckable(true);
  connect(m_actions.flat, &QAction::toggled, this, [this](bool flat) {
    m_tree->variables().setFlat(flat);
    enableActions();
  });
  m_actions.keys = add("key", tr("Stored &Keys"), Qt::CTRL | Qt::Key_K, [] {});
  m_actions.keys->setCheckable(true);
  m_actions.keys->setToolTip(
      tr("Show the tensors as they are stored, rather than the variables (Ctrl+K)"));
  connect(m_actions.keys, &QAction::toggled, &m_session, &Session::setShowsKeys);
  m_actions.copyName->setEnabled(false);
  m_tree->addActions(
      {m_actions.copyName, m_actions.expandAll, m_actions.collapseAll, m_actions.flat});
  m_tree->setContextMenuPolicy(Qt::ActionsContextMenu);
}

void TreePane::enableActions() {
  const bool isOpen = m_session.document() != nullptr;
  for (QAction* action : {m_actions.flat, m_actions.keys}) action->setEnabled(isOpen);
  for (QAction* action : {m_actions.expandAll, m_actions.collapseAll})
    action->setEnabled(isOpen && !m_actions.flat->isChecked());
}

void TreePane::applyFilter() {
  auto pattern = m_filter->pattern();
  if (pattern.ok()) {
    m_filterError->clear();
    m_tree->variables().setFilter(*std::move(pattern));
  } else {
    m_filterError->showMessage(MessageBar::Kind::Error, errorText(pattern.status()));
  }
}

void TreePane::applyRole() {
  // The choices are "all", "trainable", and then the roles in the order of Role.
  const int choice = m_role->currentIndex();
  m_tree->variables().setRoleFilter(
      choice > 1 ? std::optional(static_cast<Role>(choice - 2)) : std::nullopt, choice == 1);
}

void TreePane::showMatchCount() {
  const Arrangement& arrangement = m_tree->variables().arrangement();
  const DocumentPtr& document = m_session.document();
  const int64_t all = document ? document->tree.node(NameTree::kRoot).totals.tensors : 0;
  m_matchCount->setText(
      arrangement.isFiltered()
          ? tr("%1 of %2").arg(countText(arrangement.matchCount()), countText(all))
          : countedText(all, document && document->view ? "variable" : "tensor"));
  const auto isRecorded = [&](const Variable& variable) {
    return document->model->meaning(variable.tensors.front()).trainable.has_value();
  };
  if (document && m_role->currentIndex() == 1 &&
      std::ranges::none_of(document->model->variables(), isRecorded)) {
    m_matchCount->setText(tr("Trainability is not recorded"));
  }
}

void TreePane::copyName() {
  const Document& document = *m_session.document();
  const NodeId node = m_tree->selectedNode();
  const std::optional<TensorId> tensor = document.tree.node(node).tensor;
  QGuiApplication::clipboard()->setText(
      clipboardText(tensor ? nameOf(document, *tensor) : document.tree.PathOf(node)));
}

void TreePane::jump() {
  if (!m_session.document()) return;
  auto* popup = new JumpPopup(m_session, this);
  connect(popup, &JumpPopup::chosen, this, [this](NodeId node) {
    reveal(node);
    Q_EMIT jumped(m_session.document()->tree.PathOf(node));
  });
  popup->showOver(*window());
}

}  // namespace ckptscope::ui
