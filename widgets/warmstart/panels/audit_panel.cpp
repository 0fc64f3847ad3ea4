#include "widgets/warmstart/panels/audit_panel.h"

#include <QCheckBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>

#include "core/model/locate.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/result_pane.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/checkpoint_button.h"
#include "widgets/session/session.h"

namespace ckptscope::ui {
namespace {

using AuditOfSave = std::pair<Audit, std::filesystem::path>;

// A run's folder usually means its latest save, but the first save shows best how the run started.
std::filesystem::path firstSaveOf(const std::filesystem::path& path) {
  if (!IsFolder(path)) return path;
  absl::StatusOr<Location> run = Locate(path);
  if (!run.ok() || !run->chosen || run->is_ambiguous) return path;
  run->KeepChosenRun();
  return run->saves.front().address.path();
}

absl::StatusOr<AuditOfSave> auditOf(const Mapping& planned, const std::filesystem::path& path,
                                    const AuditOptions& options, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(const OutlinePtr outline, openOutline(firstSaveOf(path)));
  CKPT_RETURN_IF_ERROR(outline->side->CheckHasValues());
  VocabularyCache vocabularies;
  CKPT_ASSIGN_OR_RETURN(
      const Mapping mapping,
      Resolve(planned.plan, {planned.inputs.sources, outline->side}, vocabularies, work));
  CKPT_ASSIGN_OR_RETURN(Audit audit, AuditWarmStart(mapping, options, work));
  return AuditOfSave(std::move(audit), outline->side->model().save().address.path());
}

QString verdictCounts(std::span<const AuditEntry> entries) {
  QStringList parts;
  for (size_t i = 0; i < kVerdictCount; ++i) {
    const auto verdict = static_cast<Verdict>(i);
    if (const auto count = std::ranges::count(entries, verdict, &AuditEntry::verdict); count > 0)
      parts << u"%1 %2"_s.arg(countText(count), displayText(VerdictName(verdict)));
  }
  return parts.join(u", "_s);
}

void addEntry(const AuditEntry& entry, TextTable& table) {
  QString verdict = displayText(VerdictName(entry.verdict));
  if (entry.is_unexpected)
    verdict += entry.was_planned == true ? AuditPanel::tr(": not loaded?")
                                         : AuditPanel::tr(": not fresh?");
  const bool hasDistance = entry.relative_l2 && entry.verdict != Verdict::kExact;
  QTreeWidgetItem* row = table.addRow({displayName(entry.path), verdict,
                                       hasDistance ? roundedText(*entry.relative_l2) : QString()});
  if (entry.is_unexpected) row->setIcon(1, themedIcon("warning", Tint::Warning));
  QStringList lines = {displayName(entry.path)};
  if (!entry.source_key.empty())
    lines << AuditPanel::tr("Compared with %1").arg(displayText(entry.source_key));
  if (entry.evidence)
    lines << AuditPanel::tr("Paired by %1").arg(displayText(PairedByTitle(*entry.evidence)));
  if (hasDistance) lines << AuditPanel::tr("Relative L2 %1").arg(exactText(*entry.relative_l2));
  if (!entry.detail.empty()) lines << displayText(entry.detail);
  for (int column = 0; column < row->columnCount(); ++column)
    row->setToolTip(column, toolTipOf(lines));
}

}  // namespace

AuditPanel::AuditPanel(PlanDocument& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_job(document.session().runner(), tr("Comparing")),
      m_path(new CheckpointButton(tr("First save"), tr("Choose…"), document.session())),
      m_checksPlan(new QCheckBox(tr("Check against the plan"))),
      m_closeBelow(new QDoubleSpinBox),
      m_summary(makeLabel()),
      m_table(new TextTable(tr("Audit"))) {
  m_checksPlan->setChecked(true);
  m_checksPlan->setToolTip(
      tr("Flag variables that were loaded or left fresh contrary to the plan"));
  m_closeBelow->setAccessibleName(tr("Tolerance"));
  m_closeBelow->setPrefix(tr("relative L2 below "));
  m_closeBelow->setDecimals(3);
  m_closeBelow->setToolTip(
      tr("A variable this close to the source counts as loaded and then trained further"));
  m_closeBelow->setSingleStep(0.05);
  m_closeBelow->setValue(AuditOptions().close_below);
  m_closeBelow->setKeyboardTracking(false);
  m_summary->setObjectName(u"auditSummary"_s);
  m_summary->setWordWrap(true);
  letShrink(m_summary);

  m_table->setTextElideMode(Qt::ElideLeft);
  m_table->setColumns({tr("Variable"), tr("Result"), tr("Rel. L2")}, 2);
  m_table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  m_table->header()->setSectionResizeMode(0, QHeaderView::Stretch);

  auto* content = new QWidget;
  auto* results = makeFlush<QVBoxLayout>(content);
  results->addWidget(m_summary);
  results->addWidget(m_table, 1);
  m_result = new ResultPane(content, m_job);
  auto* closeness = makeFlush<QHBoxLayout>();
  closeness->addWidget(m_closeBelow, 1);
  closeness->addWidget(m_checksPlan);
  auto* choices = new QFormLayout;
  choices->addRow(tr("First save"), m_path);
  choices->addRow(tr("Tolerance"), closeness);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(choices);
  layout->addWidget(m_result, 1);

  connect(m_path, &CheckpointButton::chosen, this, [this](const std::filesystem::path& path) {
    m_path->setPath(m_save = path);
    invalidate();
  });
  connect(m_checksPlan, &QCheckBox::toggled, this, &AuditPanel::invalidate);
  connect(m_closeBelow, &QDoubleSpinBox::valueChanged, this, &AuditPanel::invalidate);
  connect(&document, &PlanDocument::previewChanged, this, &AuditPanel::invalidate);
  connect(m_result, &ResultPane::retryRequested, this, &AuditPanel::run);
}

void AuditPanel::showEvent(QShowEvent* /*event*/) {
  if (m_isStale) run();
}

void AuditPanel::invalidate() {
  m_job.stop();
  m_isStale = true;
  if (isVisible()) run();
}

void AuditPanel::run() {
  m_isStale = false;
  if (m_save.empty() || !m_document.preview()) {
    m_result->showText(
        tr("Choose the new run's first save to see what was loaded from the source."));
    return;
  }
  m_result->showProgress();
  m_job.start([preview = m_document.preview(), save = m_save,
               options = AuditOptions{m_closeBelow->value(), m_checksPlan->isChecked()}](
                  const Work& work) { return auditOf(preview->mapping, save, options, work); },
              [this](const absl::StatusOr<AuditOfSave>& audit) {
                if (!audit.ok()) {
                  m_result->showText(errorText(audit.status()));
                  return;
                }
                m_path->setPath(audit->second);
                showAudit(audit->first);
              });
}

void AuditPanel::showAudit(const Audit& audit) {
  constexpr size_t kMostRows = 300;
  QStringList sentences = {displayText(audit.Summary())};
  for (const std::string& caveat : audit.caveats) sentences << displayText(caveat);
  m_summary->setText(sentences.join(u'\n'));
  m_table->clear();
  QFont bold = font();
  bold.setBold(true);
  for (size_t role = 0; role < kRoleCount; ++role) {
    const std::span<const AuditEntry> entries =
        std::ranges::equal_range(audit.entries, static_cast<Role>(role), {}, &AuditEntry::role);
    if (entries.empty()) continue;
    QTreeWidgetItem* heading = m_table->addRow(
        {u"%1: %2"_s.arg(displayText(RoleTitle(static_cast<Role>(role))), verdictCounts(entries))});
    heading->setFirstColumnSpanned(true);
    heading->setFont(0, bold);
    size_t shown = 0;
    for (const bool surprises : {true, false}) {
      for (const AuditEntry& entry : entries) {
        if (entry.is_unexpected == surprises && ++shown <= kMostRows) addEntry(entry, *m_table);
      }
    }
    if (shown > kMostRows)
      m_table->addRow(
          {tr("… ckpt warm-start audit lists all %1").arg(countText(std::ssize(entries)))});
  }
  m_result->showContent();
}

}  // namespace ckptscope::ui
