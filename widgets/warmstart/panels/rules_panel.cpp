#include "widgets/warmstart/panels/rules_panel.h"

#include <QComboBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QSpinBox>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/inline_editor.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/warmstart/pattern_box.h"

namespace ckptscope::ui {
namespace {

using Action = Rule::Action;
using Carry = Plan::Carry;

// The box has two items, plus a third while there are pasted settings.
void showCarry(QComboBox& box, Carry carry, bool hasPasted) {
  const int asPasted = static_cast<int>(Carry::kAsPasted);
  const bool offersPasted = hasPasted || carry == Carry::kAsPasted;
  if (offersPasted && box.count() == asPasted)
    box.addItem(RulesPanel::tr("As in the pasted settings"));
  if (!offersPasted) box.removeItem(asPasted);
  box.setCurrentIndex(static_cast<int>(carry));
}

bool hasTwoNames(const Rule& rule) {
  return rule.action == Action::kRename || rule.action == Action::kRenamePattern ||
         rule.action == Action::kLink;
}

bool isEditable(const Rule& rule) {
  return rule.action > Action::kOnlyFitting && rule.action != Action::kAutoMatch;
}

Remedy::Asks dialogFor(const Rule& rule) {
  if (rule.action == Action::kVocabulary) return Remedy::Asks::kVocabularies;
  if (rule.action == Action::kOverlap) return Remedy::Asks::kFill;
  return rule.action == Action::kSettings ? Remedy::Asks::kOtherSettings : Remedy::Asks::kNothing;
}

QString editableTextOf(const Rule& rule) {
  QStringList names = {QString::fromStdString(rule.subject)};
  if (hasTwoNames(rule)) return names.front() + u" → "_s + QString::fromStdString(rule.new_name);
  for (const std::string& name : rule.more_subjects) names << QString::fromStdString(name);
  return names.join(u", "_s);
}

// An equals sign may stand for the arrow, which few keyboards have.
Rule withText(Rule rule, const QString& text) {
  if (hasTwoNames(rule)) {
    const QChar arrow = text.contains(u'→') ? u'→' : u'=';
    rule.subject = text.section(arrow, 0, 0).trimmed().toStdString();
    rule.new_name = text.section(arrow, 1).trimmed().toStdString();
    return rule;
  }
  const QStringList names = rule.more_subjects.empty() ? QStringList(text) : text.split(u", "_s);
  rule.subject = names.front().toStdString();
  rule.more_subjects.clear();
  for (const QString& name : names.mid(1)) rule.more_subjects.push_back(name.toStdString());
  return rule;
}

// Returns the scopes in the top two levels, where heads and embeddings usually are.
std::vector<std::string> scopesOf(const Preview::Tree& target) {
  constexpr size_t kMostScopes = 40;
  const Outline& outline = *target.outline;
  std::vector<NodeId> nodes = outline.children[NameTree::kRoot];
  for (const NodeId top : outline.children[NameTree::kRoot]) {
    if (nodes.size() + outline.children[top].size() <= kMostScopes)
      std::ranges::copy(outline.children[top], std::back_inserter(nodes));
  }
  std::erase_if(nodes, [&](NodeId node) { return !target.tallies[node].hasModelState; });
  std::ranges::sort(nodes);
  std::vector<std::string> scopes(std::min(nodes.size(), kMostScopes));
  for (size_t i = 0; i < scopes.size(); ++i) scopes[i] = outline.tree.PathOf(nodes[i]);
  return scopes;
}

}  // namespace

RulesPanel::RulesPanel(PlanDocument& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_pattern(new PatternBox(document)),
      m_rules(new TextTable(tr("Rules"))) {
  m_rules->setSelectionMode(QAbstractItemView::SingleSelection);
  m_rules->setColumns({tr("Rules (last match wins)"), tr("Matches")}, 1);
  m_rules->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  m_rules->header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(makeChoices());
  layout->addSpacing(fontMetrics().height() / 2);
  layout->addWidget(m_pattern);
  layout->addWidget(m_rules, 1);
  layout->addLayout(makeRuleButtons());

  connect(m_rules, &QTreeWidget::itemSelectionChanged, this, &RulesPanel::enableRuleActions);
  connect(m_rules, &QTreeWidget::itemDoubleClicked, this, &RulesPanel::editRule);
  connect(&document, &PlanDocument::planChanged, this, &RulesPanel::showPlan);
  connect(&document, &PlanDocument::previewChanged, this, &RulesPanel::showPlan);
  showPlan();
}

QLayout* RulesPanel::makeChoices() {
  m_optimizer = makeChoice(
      tr("Optimizer"), {tr("Start fresh"), tr("Load slots and counters")},
      tr("Slots, moving averages and the optimizer's counters are loaded or reset together"));
  m_step = makeChoice(tr("Global step"), {tr("Start fresh"), tr("Load from the source")},
                      tr("Learning-rate schedules and max_steps depend on the global step"));
  m_stepsToLive = new QSpinBox;
  m_stepsToLive->setAccessibleName(tr("Steps to live"));
  m_stepsToLive->setRange(0, INT_MAX);
  m_stepsToLive->setSingleStep(100);
  m_stepsToLive->setSpecialValueText(tr("None"));
  m_stepsToLive->setSuffix(tr(" steps to live"));
  m_stepsToLive->setToolTip(
      tr("The new run's steps_to_live, if it evicts the rows of DeepRec tables by age"));
  m_choices = new QFormLayout;
  m_pairing = makePairingChoice();
  m_choices->addRow(tr("Variables"), m_pairing);
  m_choices->addRow(tr("Optimizer"), m_optimizer);
  m_choices->addRow(tr("Global step"), m_step);
  m_choices->addRow(tr("Eviction by age"), m_stepsToLive);

  connect(m_pairing, &QComboBox::activated, this, [this](int index) {
    m_document.edit(tr("Choose the pairing"),
                    [&](Plan& plan) { plan.pair_by = static_cast<PairBy>(index); });
  });
  connect(m_optimizer, &QComboBox::activated, this, [this](int index) {
    m_document.edit(tr("Set the optimizer option"),
                    [&](Plan& plan) { plan.optimizer = static_cast<Carry>(index); });
  });
  connect(m_step, &QComboBox::activated, this, [this](int index) {
    m_document.edit(tr("Set the global step option"),
                    [&](Plan& plan) { plan.global_step = static_cast<Carry>(index); });
  });
  connect(m_stepsToLive, &QSpinBox::valueChanged, this, [this](int steps) {
    m_document.edit(
        tr("Set steps to live"), [&](Plan& plan) { plan.steps_to_live = steps; },
        PlanDocument::Merge::StepsToLive);
  });
  return m_choices;
}

QLayout* RulesPanel::makeRuleButtons() {
  auto* presets = new QPushButton(tr("Presets"));
  presets->setToolTip(tr("Common selections, such as all weights or all compatible weights"));
  auto* menu = new QMenu(presets);
  presets->setMenu(menu);
  connect(menu, &QMenu::aboutToShow, this, [this, menu] { fillPresets(*menu); });
  auto* rename = new QPushButton(tr("Rename…"));
  rename->setToolTip(tr("Add a rename. You can also drag a name from the source onto the target."));
  connect(rename, &QPushButton::clicked, this, &RulesPanel::renameRequested);

  m_edit = m_rules->addAction(themedIcon("edit"), tr("Edit Rule"), this, &RulesPanel::editRule);
  m_up = m_rules->addAction(themedIcon("up"), tr("Move Rule Up"), this, [this] { moveRule(-1); });
  m_down =
      m_rules->addAction(themedIcon("down"), tr("Move Rule Down"), this, [this] { moveRule(1); });
  m_remove = m_rules->addAction(themedIcon("close"), tr("Remove Rule"), QKeySequence::Delete, this,
                                &RulesPanel::removeRule);
  m_remove->setShortcutContext(Qt::WidgetShortcut);
  auto* buttons = makeFlush<QHBoxLayout>();
  buttons->addWidget(presets);
  buttons->addWidget(rename);
  buttons->addStretch();
  for (QAction* action : {m_edit, m_up, m_down, m_remove}) buttons->addWidget(makeButton(action));
  return buttons;
}

void RulesPanel::fillPresets(QMenu& menu) {
  qDeleteAll(menu.findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
  menu.clear();
  const auto offer = [this](QMenu& in, const QString& title, const std::vector<Rule>& rules,
                            Carry carry = Carry::kFresh) {
    in.addAction(withoutMnemonics(title), this, [=, this] { applyPreset(title, rules, carry); });
  };
  offer(menu, tr("All Weights"), {{Action::kAllWeights}});
  offer(menu, tr("Everything"), {{Action::kEverything}}, Carry::kCarried);
  QMenu* allBut = menu.addMenu(tr("All Except"));
  if (const PreviewPtr& preview = m_document.preview()) {
    for (const std::string& scope : scopesOf(preview->target))
      offer(*allBut, displayName(scope), {{Action::kAllWeights}, {Action::kUntick, scope}});
  }
  offer(menu, tr("All Compatible"), {{Action::kAllWeights}, {Action::kOnlyFitting}});
  offer(menu, tr("Nothing"), {});
}

void RulesPanel::applyPreset(const QString& title, const std::vector<Rule>& rules, Carry carry) {
  m_document.edit(tr("Preset: %1").arg(title), [&](Plan& plan) {
    std::erase_if(plan.rules, std::mem_fn(&Rule::Selects));
    for (Rule rule : rules) {
      rule.source = m_document.currentSource();
      plan.rules.push_back(std::move(rule));
    }
    plan.optimizer = plan.global_step = carry;
  });
}

void RulesPanel::editRule() {
  if (!m_edit->isEnabled()) return;
  const auto number = static_cast<size_t>(currentRule());
  const Rule rule = m_document.plan().rules[number];
  if (const Remedy::Asks asks = dialogFor(rule); asks != Remedy::Asks::kNothing) {
    const std::optional<size_t> item =
        m_document.isPreviewCurrent()
            ? m_document.preview()->mapping.target().FindPath(rule.subject)
            : std::nullopt;
    if (asks == Remedy::Asks::kOtherSettings ||
        (item && m_document.preview()->mapping.loads[*item].origin)) {
      Q_EMIT remedyChosen({.asks = asks}, item);
      return;
    }
  }
  InlineEditor::open(m_rules->viewport(), m_rules->visualItemRect(m_rules->currentItem()),
                     editableTextOf(rule), [this, number, rule](const QString& typed) {
                       m_document.edit(tr("Edit a rule"), [&](Plan& plan) {
                         if (number < plan.rules.size() && plan.rules[number] == rule)
                           plan.rules[number] = withText(rule, typed);
                       });
                     });
}

void RulesPanel::moveRule(int by) {
  const int from = currentRule();
  m_document.edit(tr("Move a rule"),
                  [&](Plan& plan) { std::swap(plan.rules[from], plan.rules[from + by]); });
  m_rules->setCurrentItem(m_rules->topLevelItem(from + by));
}

void RulesPanel::removeRule() {
  m_document.edit(tr("Remove a rule"), [&](Plan& plan) { plan.RemoveRule(currentRule()); });
}

void RulesPanel::showPlan() {
  const Plan& plan = m_document.plan();
  m_pairing->setCurrentIndex(static_cast<int>(plan.pair_by));
  showCarry(*m_optimizer, plan.optimizer, plan.FindPasted().has_value());
  showCarry(*m_step, plan.global_step, plan.FindPasted().has_value());
  if (const int steps = static_cast<int>(std::min<int64_t>(plan.steps_to_live, INT_MAX));
      steps != m_stepsToLive->value()) {
    const QSignalBlocker quiet(m_stepsToLive);
    m_stepsToLive->setValue(steps);
  }
  const PreviewPtr& preview = m_document.preview();
  m_choices->setRowVisible(m_stepsToLive,
                           preview && preview->mapping.target().has_deeprec_tables());
  showRules();
}

void RulesPanel::showRules() {
  const Plan& plan = m_document.plan();
  const int current = currentRule();
  const int before = m_rules->topLevelItemCount();
  const bool hasOutcomes = m_document.isPreviewCurrent();
  m_rules->clear();
  for (size_t i = 0; i < plan.rules.size(); ++i) {
    QString text = displayText(Describe(plan.rules[i]));
    if (plan.sources.size() > 1 && plan.rules[i].NeedsSource())
      text += tr(" (source %1)").arg(plan.rules[i].source + 1);
    const RuleOutcome* outcome = hasOutcomes ? &m_document.preview()->mapping.outcomes[i] : nullptr;
    QTreeWidgetItem* row =
        m_rules->addRow({text, outcome != nullptr ? countText(outcome->reached) : QString()});
    if (outcome != nullptr && !outcome->status.ok())
      row->setIcon(0, themedIcon("error", Tint::Error));
  }
  m_rules->setCurrentItem(
      m_rules->topLevelItem(std::min(current, m_rules->topLevelItemCount() - 1)));
  if (m_rules->topLevelItemCount() > before) m_rules->scrollToBottom();
  enableRuleActions();
}

void RulesPanel::enableRuleActions() {
  const int current = currentRule();
  m_up->setEnabled(current > 0);
  m_down->setEnabled(current >= 0 && current + 1 < m_rules->topLevelItemCount());
  m_remove->setEnabled(current >= 0);
  m_edit->setEnabled(current >= 0 && current < std::ssize(m_document.plan().rules) &&
                     isEditable(m_document.plan().rules[current]));
}

int RulesPanel::currentRule() const {
  return m_rules->indexOfTopLevelItem(m_rules->selectedItems().value(0));
}

}  // namespace ckptscope::ui
