#include "widgets/warmstart/warm_start_page.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QPushButton>
#include <QSettings>
#include <QTabWidget>
#include <QToolButton>

#include "core/warmstart/plan/conflicts.h"
#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/session.h"
#include "widgets/warmstart/dialogs/rename_dialog.h"
#include "widgets/warmstart/dialogs/vocabulary_dialog.h"
#include "widgets/warmstart/notice_list.h"
#include "widgets/warmstart/panels/audit_panel.h"
#include "widgets/warmstart/panels/export_panel.h"
#include "widgets/warmstart/panels/map_panel.h"
#include "widgets/warmstart/panels/paste_panel.h"
#include "widgets/warmstart/panels/rules_panel.h"
#include "widgets/warmstart/pattern_box.h"
#include "widgets/warmstart/plan_summary.h"
#include "widgets/warmstart/side_pane.h"
#include "widgets/warmstart/views/link_bands.h"

namespace ckptscope::ui {

namespace {

// Planning reads no values, but the open save has already been checked, so use its findings.
std::optional<Notice> noticeOnOpenSave(Session& session, const Plan& plan) {
  const auto& findings = session.findings().findings();
  if (!findings || session.save() == nullptr || plan.target == session.save()->address.path())
    return std::nullopt;
  if (std::ranges::count(plan.sources, session.save()->address.path()) == 0) {
    return Notice{"other_source", Severity::kNote,
                  WarmStartPage::tr("This plan is not for the open checkpoint. Choose File ▸ New "
                                    "Plan to start from the open checkpoint.")
                      .toStdString()};
  }
  if (!session.edits().recipe().empty()) {
    return Notice{
        "edited_source", Severity::kWarning,
        WarmStartPage::tr("A warm start reads the source's files, without your edits. To include "
                          "the edits, save the edited copy and choose it as the source.")
            .toStdString()};
  }
  // The most severe come first.
  if (findings->empty() || findings->front().severity == Severity::kNote) return std::nullopt;
  const Severity worst = findings->front().severity;
  const QString message =
      WarmStartPage::tr(
          "The source has %1, which a warm start may carry over. The first is in %2. See Findings "
          "(Ctrl+I).")
          .arg(countedText(std::ranges::count(*findings, worst, &Finding::severity),
                           SeverityName(worst)),
               displayText(findings->front().subject));
  return Notice{"damaged_source", worst == Severity::kError ? Severity::kWarning : Severity::kNote,
                message.toStdString()};
}

}  // namespace

WarmStartPage::WarmStartPage(Session& session, QWidget* parent)
    : QSplitter(parent),
      m_document(new PlanDocument(session, this)),
      m_commands(new PlanCommands(*m_document, this)),
      m_summary(new PlanSummary),
      m_source(new SidePane(*m_document, false)),
      m_target(new SidePane(*m_document, true)),
      m_notices(new NoticeList),
      m_autoMatch(new QPushButton(themedIcon("link"), tr("Auto-match"))),
      m_trees(new QSplitter),
      m_rows(new QSplitter(Qt::Vertical)),
      m_planName(new ElidedLabel),
      m_tabs(new QTabWidget),
      m_rules(new RulesPanel(*m_document)),
      m_paste(new PastePanel(*m_document)) {
  addWidget(makeTreesAndNotices());
  addWidget(makePlanSide());
  for (QSplitter* splitter : {static_cast<QSplitter*>(this), m_trees, m_rows}) {
    splitter->setChildrenCollapsible(false);
    splitter->setHandleWidth(fontMetrics().height() * 2 / 3);
  }

  m_trees->setHandleWidth(1);
  createActions();
  connectTrees();

  connect(m_notices, &NoticeList::remedyChosen, this, &WarmStartPage::applyRemedy);
  connect(m_rules, &RulesPanel::renameRequested, this, &WarmStartPage::askForRename);
  connect(m_rules, &RulesPanel::remedyChosen, this, &WarmStartPage::applyRemedy);
  connect(m_document, &PlanDocument::previewChanged, this, &WarmStartPage::showPreview);
  connect(m_document, &PlanDocument::currentSourceChanged, this, &WarmStartPage::showPreview);
  connect(&session.findings(), &FindingsStore::changed, this, &WarmStartPage::showPreview);
  connect(m_document, &PlanDocument::planChanged, this, &WarmStartPage::showPlanName);
  connect(m_document, &PlanDocument::saved, this, &WarmStartPage::showPlanName);
  connect(&m_document->undoStack(), &QUndoStack::cleanChanged, m_planName,
          [this] { showPlanName(); });
  connect(m_document, &PlanDocument::failed, this,
          [this](const QString& text) { Q_EMIT message(MessageBar::Kind::Error, text); });
  showPreview();
  showPlanName();
}

QList<QAction*> WarmStartPage::editActions() const { return m_editActions; }

bool WarmStartPage::select(const std::string& path) {
  m_source->tree().select(path);
  m_target->tree().select(path);
  return true;
}

std::string WarmStartPage::selectedPath() const { return m_source->tree().selectedPath(); }

void WarmStartPage::takeFocus() { m_target->tree().setFocus(); }

void WarmStartPage::restoreLayout(const QSettings& settings) {
  const auto restore = [&](QSplitter* splitter, const QString& name, const QList<int>& sizes) {
    if (!splitter->restoreState(settings.value(u"warmStart/"_s + name).toByteArray()))
      splitter->setSizes(sizes);
  };
  restore(this, u"columns"_s, {6700, 3300});
  restore(m_trees, u"trees"_s, {3900, 6100});
  restore(m_rows, u"rows"_s, {7200, 2800});
}

void WarmStartPage::saveLayout(QSettings& settings) const {
  settings.setValue(u"warmStart/columns"_s, saveState());
  settings.setValue(u"warmStart/trees"_s, m_trees->saveState());
  settings.setValue(u"warmStart/rows"_s, m_rows->saveState());
}

void WarmStartPage::showEvent(QShowEvent* /*event*/) { m_document->setWatched(true); }

void WarmStartPage::hideEvent(QHideEvent* /*event*/) { m_document->setWatched(false); }

QWidget* WarmStartPage::makeTreesAndNotices() {
  auto* bands = new LinkBands(*m_document, m_source->tree(), m_target->tree());
  connect(bands, &LinkBands::linkRequested, this, &WarmStartPage::link);
  connect(bands, &LinkBands::acceptRequested, this,
          [this](const std::string& path) { m_document->addRule({Rule::Action::kAccept, path}); });
  auto* linked = new QWidget;
  auto* beside = makeFlush<QHBoxLayout>(linked);
  beside->setSpacing(0);
  beside->addWidget(bands);
  beside->addWidget(m_target, 1);
  m_trees->addWidget(m_source);
  m_trees->addWidget(linked);
  m_rows->addWidget(m_trees);
  m_rows->addWidget(m_notices);
  auto* left = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(left);
  m_autoMatch->setToolTip(tr("Pair what is left by name, shape and order, also across frameworks"));
  connect(m_autoMatch, &QPushButton::clicked, this, &WarmStartPage::autoMatch);
  auto* header = makeFlush<QHBoxLayout>();
  header->addWidget(m_summary, 1);
  header->addSpacing(fontMetrics().height() / 2);
  header->addWidget(m_autoMatch, 0, Qt::AlignVCenter);
  layout->addLayout(header);
  layout->addWidget(m_rows, 1);
  return left;
}

QWidget* WarmStartPage::makePlanSide() {
  m_planName->setObjectName(u"planName"_s);
  emphasize(*m_planName, 1);
  auto* exporter = new ExportPanel(*m_document);
  connect(exporter, &ExportPanel::finished, this, &WarmStartPage::message);
  m_export = addAction(themedIcon("export"), tr("E&xport Warm Start…"), Qt::CTRL | Qt::Key_E, this,
                       [this, exporter] {
                         m_tabs->setCurrentWidget(exporter);
                         exporter->saveWhenReady();
                       });
  m_tabs->addTab(new MapPanel(*m_document), tr("Map"));
  m_tabs->addTab(m_rules, tr("Rules"));
  m_tabs->addTab(m_paste, tr("Paste Settings"));
  m_tabs->addTab(exporter, tr("Export"));
  m_tabs->addTab(new AuditPanel(*m_document), tr("Did It Work?"));
  auto* header = makeFlush<QHBoxLayout>();
  header->setSpacing(2);
  header->addWidget(m_planName, 1);
  for (QAction* action : {m_commands->undo, m_commands->redo, m_commands->open, m_commands->save})
    header->addWidget(makeButton(action));
  m_export->setIconText(tr("Export"));
  QToolButton* exportButton = makeButton(m_export);
  exportButton->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  header->addWidget(exportButton);
  auto* right = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(right);
  layout->addLayout(header);
  layout->addWidget(m_tabs, 1);
  return right;
}

void WarmStartPage::createActions() {
  m_editActions = {m_commands->undo, m_commands->redo};
  m_editActions << addAction(tr("&Paste Settings"), QKeySequence::Paste, this, [this] {
    m_tabs->setCurrentWidget(m_paste);
    m_paste->setText(QGuiApplication::clipboard()->text());
  });
  m_editActions << addAction(themedIcon("search"), tr("Select by Pa&ttern"), QKeySequence::Find,
                             this, [this] {
                               m_tabs->setCurrentWidget(m_rules);
                               m_rules->patternBox().takeFocus();
                             });
  m_editActions << addAction(tr("Re&name…"), Qt::Key_F2, this, &WarmStartPage::askForRename);
}

void WarmStartPage::connectTrees() {
  PlanTree* target = &m_target->tree();
  connect(&target->plan(), &PlanTreeModel::linkRequested, this,
          [this](const std::string& from, const std::string& to) { link(from, to, std::nullopt); });
  connect(target, &QWidget::customContextMenuRequested, this, &WarmStartPage::showTargetMenu);
  connect(target->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          &WarmStartPage::showOrigin);
  connect(&m_rules->patternBox(), &PatternBox::matchesChanged, this, &WarmStartPage::showMatches);
  connect(m_notices, &NoticeList::itemChosen, target, [this, target](size_t item) {
    target->select(m_document->preview()->mapping.target()[item].path);
  });
}

void WarmStartPage::showPreview() {
  const PreviewPtr& preview = m_document->preview();
  m_summary->setPreview(preview);
  m_autoMatch->setEnabled(
      preview && !preview->mapping.plan.target.empty() &&
      !std::ranges::any_of(preview->mapping.plan.rules, [this](const Rule& rule) {
        return rule.action == Rule::Action::kAutoMatch &&
               rule.source == m_document->currentSource();
      }));
  std::vector<Notice> notices = preview ? preview->notices : std::vector<Notice>();
  if (const std::optional<Notice> notice =
          noticeOnOpenSave(m_document->session(), m_document->plan())) {
    // That the plan is for another checkpoint explains all the rest, so it comes first.
    const Severity rank = notice->kind == "other_source" ? Severity::kError : notice->severity;
    notices.insert(std::ranges::lower_bound(notices, rank, {}, &Notice::severity), *notice);
  }
  m_notices->setNotices(notices, preview ? tr("No conflicts or warnings.")
                                         : tr("Conflicts and warnings will show here."));
}

void WarmStartPage::showPlanName() {
  const std::filesystem::path& file = m_document->file();
  const QString name = file.empty() ? tr("New plan") : displayText(file.filename().native());
  m_planName->setText(m_document->undoStack().isClean() ? name : tr("%1, not saved").arg(name));
}

void WarmStartPage::showMatches(const std::vector<size_t>& items) {
  std::vector<size_t> origins;
  for (const size_t item : items) {
    const Load& load = m_document->preview()->mapping.loads[item];
    const Outline* shown = m_source->tree().plan().outline();
    if (load.origin && shown == m_document->preview()->sources[load.source].outline.get())
      origins.push_back(*load.origin);
  }
  m_source->tree().plan().setMatches(origins);
  m_target->tree().plan().setMatches(items);
  m_target->tree().reveal(items);
}

void WarmStartPage::showOrigin() {
  const Outline* outline = m_target->tree().plan().outline();
  const std::optional<size_t> item =
      outline != nullptr ? outline->itemOf(m_target->tree().selectedNode()) : std::nullopt;
  if (!m_document->isPreviewCurrent()) return;
  const Mapping& mapping = m_document->preview()->mapping;
  const bool hasOrigin = item && mapping.loads[*item].origin &&
                         mapping.loads[*item].source == m_document->currentSource();
  // Keep the user's own selection in the source, which may be meant for a rename.
  if (!hasOrigin && m_source->tree().selectedPath() != m_shownOrigin) return;
  m_shownOrigin = hasOrigin ? mapping.OriginOf(*item).path : "";
  m_source->tree().select(m_shownOrigin);
}

void WarmStartPage::showTargetMenu(QPoint position) {
  if (!m_document->isPreviewCurrent()) return;
  const Mapping& mapping = m_document->preview()->mapping;
  const std::optional<size_t> item =
      m_target->tree().plan().outline()->itemOf(m_target->tree().selectedNode());
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  for (const Remedy& remedy : item ? RemediesFor(mapping, *item) : std::vector<Remedy>())
    menu->addAction(displayText(remedy.title), this,
                    [this, remedy, item] { applyRemedy(remedy, item); });
  menu->addSeparator();
  menu->addAction(m_editActions.back());
  menu->popup(m_target->tree().viewport()->mapToGlobal(position));
}

void WarmStartPage::applyRemedy(const Remedy& remedy, std::optional<size_t> item) {
  // Ignore a remedy that was computed for an older plan.
  if (!m_document->isPreviewCurrent()) return;
  switch (remedy.asks) {
    case Remedy::Asks::kNothing:
      m_document->edit(displayText(remedy.title), remedy.apply);
      break;
    case Remedy::Asks::kVocabularies:
      (new VocabularyDialog(*m_document, item.value(), this))->open();
      break;
    case Remedy::Asks::kFill:
      (new FillDialog(*m_document, item.value(), this))->open();
      break;
    case Remedy::Asks::kOtherSettings:
      m_tabs->setCurrentWidget(m_paste);
      m_paste->takeFocus();
      break;
  }
}

void WarmStartPage::askForRename() {
  if (m_document->preview())
    (new RenameDialog(*m_document, m_source->tree().selectedPath(), m_target->tree().selectedPath(),
                      this))
        ->open();
}

void WarmStartPage::link(const std::string& from, const std::string& to,
                         const std::optional<std::string>& unlinked) {
  using enum Rule::Action;
  if (!m_document->preview()) return;
  const Mapping& mapping = m_document->preview()->mapping;
  std::vector<Rule> rules = {{.action = kLink, .subject = from, .new_name = to}};
  // Within TensorFlow a rename does the same, and earlier releases can open the plan.
  if (mapping.target().is_of_tensorflow() &&
      std::ranges::all_of(mapping.inputs.sources, &Side::is_of_tensorflow)) {
    rules = {{.action = kRename, .subject = from, .new_name = to},
             {.action = kTick, .subject = from, .names_source = true}};
  }
  const QString title = displayText(Describe(rules.front()));
  if (from == to && rules.size() > 1 && !mapping.plan.Has(kRename) && !mapping.plan.Guesses())
    rules.erase(rules.begin());
  if (unlinked)
    rules.insert(IsInScope(to, *unlinked) ? rules.begin() : rules.end(), {kUntick, *unlinked});
  m_document->addRules(title, rules);
}

void WarmStartPage::autoMatch() {
  std::vector<Rule> rules = {{Rule::Action::kAutoMatch}};
  if (std::ranges::none_of(m_document->plan().rules, &Rule::Selects))
    rules.push_back({Rule::Action::kAllWeights});
  m_document->addRules(tr("Auto-match"), rules);
}

}  // namespace ckptscope::ui
