#include "widgets/warmstart/panels/export_panel.h"

#include <ranges>

#include <QClipboard>
#include <QComboBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QGuiApplication>
#include <QPushButton>
#include <QScrollBar>
#include <QTimer>

#include "core/output/writer.h"
#include "widgets/common/controls.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/edit/destination_dialog.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/session.h"
#include "widgets/warmstart/code_edit.h"

namespace ckptscope::ui {
namespace {

constexpr const char* kStem = "warm_start";
constexpr qsizetype kMostLines = 2000;

QString linesOf(const std::vector<std::string>& notes) {
  QStringList lines;
  for (const std::string& note : notes) lines << displayText(note);
  return lines.join(u'\n');
}

// Each variable of the new checkpoint, and where its values come from.
QString listingOf(const Mapping& mapping, const Checkpoint& checkpoint) {
  const bool hasFreshValues = mapping.inputs.HasFreshValues();
  int64_t bytes = 0;
  for (const TensorInfo& tensor : checkpoint.tensors()) bytes += tensor.bytes;
  QStringList lines = {
      ExportPanel::tr("# A checkpoint of %1, %2.")
          .arg(countedText(std::ssize(checkpoint.tensors()), "tensor"), bytesText(bytes)),
      {}};
  for (size_t i = 0; i < mapping.loads.size() && lines.size() <= kMostLines; ++i) {
    const Item& item = mapping.target()[i];
    const bool isSlotOfLoadedTable =
        item.table != nullptr && item.weight && mapping.loads[*item.weight].IsLoaded();
    QString origin = hasFreshValues && !isSlotOfLoadedTable ? ExportPanel::tr("target")
                                                            : ExportPanel::tr("initial");
    if (!checkpoint.Find(mapping.target().ValuesOf(i).info().key))
      origin = ExportPanel::tr("left out");
    if (mapping.loads[i].IsLoaded()) origin = ExportPanel::tr("source");
    lines << origin.leftJustified(10) + displayText(item.ShortKey());
  }
  return lines.join(u'\n');
}

// What the user can do about a form that cannot express the plan.
std::vector<Remedy> remediesForForm(const Mapping& mapping, const Work& work) {
  constexpr size_t kMostForms = 2;
  std::vector<Remedy> remedies;
  const std::vector<const WarmStartForm*> able = FormsThatExpress(mapping);
  for (const WarmStartForm* form : std::views::reverse(able) | std::views::take(kMostForms))
    remedies.push_back({ExportPanel::tr("Export as %1").arg(displayText(form->name)).toStdString(),
                        [form](Plan& plan) { plan.form = form->name; }});
  const auto startFresh = [](Plan& plan) {
    plan.optimizer = plan.global_step = Plan::Carry::kFresh;
  };
  Plan fresh = mapping.plan;
  startFresh(fresh);
  VocabularyCache vocabularies;
  const absl::StatusOr<Mapping> without = fresh == mapping.plan
                                              ? absl::NotFoundError("")
                                              : Resolve(fresh, mapping.inputs, vocabularies, work);
  if (without.ok() && ObstacleFor(*without, *FormNamed(fresh.form).value()).empty())
    remedies.push_back({ExportPanel::tr("Start the optimizer fresh").toStdString(), startFresh});
  return remedies;
}

}  // namespace

struct ExportPanel::Shown {
  QString text;
  QString notes;
  QString obstacle;  // Why the form cannot express the plan.
  std::vector<Remedy> remedies;
};

ExportPanel::ExportPanel(PlanDocument& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_draftJob(document.session().runner()),
      m_saveJob(document.session().runner(), tr("Writing")),
      m_form(makeChoice(tr("Export as"), {}, tr("Choose what your program uses to load weights"))),
      m_notes(new MessageBar),
      m_remedies(makeFlush<QHBoxLayout>()),
      m_code(new CodeEdit(tr("Preview"))),
      m_copy(new QPushButton(themedIcon("copy"), tr("Copy"))),
      m_save(new QPushButton(themedIcon("export"), tr("Export…"))) {
  m_notes->setObjectName(u"exportNotes"_s);
  m_notes->setDismissible(false);
  m_code->setReadOnly(true);
  m_code->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
  m_code->setLineWrapMode(QPlainTextEdit::NoWrap);
  auto* choices = new QFormLayout;
  for (const WarmStartForm* form : AllForms())
    m_form->addItem(u"%1: %2"_s.arg(displayText(form->name), displayText(form->summary)),
                    displayText(form->name));
  choices->addRow(tr("Export as"), m_form);
  auto* buttons = makeFlush<QHBoxLayout>();
  buttons->addStretch();
  m_copy->setToolTip(tr("Copy the code to the clipboard"));
  m_save->setToolTip(tr("Write the export to a file, with any files that it needs"));
  buttons->addWidget(m_copy);
  buttons->addWidget(m_save);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(choices);
  layout->addWidget(m_notes);
  layout->addLayout(m_remedies);
  layout->addWidget(m_code, 1);
  layout->addLayout(buttons);

  connect(m_form, &QComboBox::activated, this, [this](int index) {
    m_document.edit(tr("Choose the export form"), [&](Plan& plan) {
      plan.form = m_form->itemData(index).toString().toStdString();
    });
  });
  connect(m_copy, &QPushButton::clicked, this,
          [this] { QGuiApplication::clipboard()->setText(m_whole); });
  connect(m_save, &QPushButton::clicked, this, &ExportPanel::save);
  connect(&document, &PlanDocument::planChanged, this, &ExportPanel::showPlan);
  connect(&document, &PlanDocument::previewChanged, this, &ExportPanel::refresh);
  connect(&m_saveJob, &Job::interrupted, this,
          [this] { Q_EMIT finished(MessageBar::Kind::Note, tr("The export was cancelled.")); });
}

void ExportPanel::showEvent(QShowEvent* /*event*/) { refresh(); }

// Disables the buttons, because the preview is out of date until the next draft.
void ExportPanel::showPlan() {
  m_draftJob.stop();
  m_form->setCurrentIndex(m_form->findData(displayText(m_document.plan().form)));
  m_copy->setEnabled(false);
  m_save->setEnabled(false);
}

void ExportPanel::refresh() {
  showPlan();
  if (!m_document.preview()) showDraft(absl::FailedPreconditionError("no source is open"));
  if (!isVisible() || !m_document.isPreviewCurrent()) return;
  m_draftJob.start(
      [preview = m_document.preview()](const Work& work) -> absl::StatusOr<Shown> {
        const Mapping& mapping = preview->mapping;
        CKPT_RETURN_IF_ERROR(mapping.CheckExportable());
        if (const std::string obstacle =
                ObstacleFor(mapping, *FormNamed(mapping.plan.form).value());
            !obstacle.empty())
          return Shown{.obstacle = tr("The form “%1” %2.")
                                       .arg(displayText(mapping.plan.form), displayText(obstacle)),
                       .remedies = remediesForForm(mapping, work)};
        CKPT_ASSIGN_OR_RETURN(const Draft draft, DraftExport(mapping, kStem, work));
        return Shown{draft.code.empty() ? listingOf(preview->mapping, *draft.checkpoint)
                                        : QString::fromStdString(draft.code),
                     linesOf(draft.notes)};
      },
      [this](const absl::StatusOr<Shown>& draft) { showDraft(draft); });
}

void ExportPanel::showDraft(const absl::StatusOr<Shown>& draft) {
  m_whole = draft.ok() ? draft->text : QString();
  const int scrolled = m_code->verticalScrollBar()->value();
  const bool isLong = m_whole.count(u'\n') > kMostLines;
  m_code->setPlainText(isLong ? m_whole.section(u'\n', 0, kMostLines - 1) +
                                    tr("\n# … The export has the rest.")
                              : m_whole);
  m_code->verticalScrollBar()->setValue(scrolled);
  const bool isReady = draft.ok() && draft->obstacle.isEmpty();
  m_copy->setEnabled(isReady && m_document.plan().form != kCheckpointForm);
  m_save->setEnabled(isReady);
  showRemedies(draft.ok() ? draft->remedies : std::vector<Remedy>());
  if (std::exchange(m_savesWhenReady, false) && isReady)
    QTimer::singleShot(0, this, &ExportPanel::save);
  if (!draft.ok()) {
    const bool hasConflict =
        m_document.preview() && !m_document.preview()->mapping.CheckExportable().ok();
    m_notes->showMessage(
        MessageBar::Kind::Error,
        tr("Cannot export: %1").arg(errorText(draft.status())) +
            (hasConflict ? tr(". Suggested fixes are below the trees.") : QString()));
  } else if (!isReady) {
    m_notes->showMessage(MessageBar::Kind::Error, draft->obstacle);
  } else {
    draft->notes.isEmpty() ? m_notes->clear()
                           : m_notes->showMessage(MessageBar::Kind::Warning, draft->notes);
  }
}

void ExportPanel::save() {
  if (m_saveJob.isRunning()) {
    Q_EMIT finished(MessageBar::Kind::Note,
                    tr("An export is still running. Wait for it, or cancel it in the status bar."));
    return;
  }
  const PreviewPtr preview = m_document.preview();
  if (!preview) return;
  const WarmStartForm& form = *FormNamed(preview->mapping.plan.form).value();
  const QString title = tr("Export the Warm Start");
  const Model& target = preview->mapping.target().model();
  std::optional<Destination> to;
  if (form.suffix.empty()) {
    to = askForDestination(this, title, target, stemOf(target).native() + "-warm");
  } else if (const QString path =
                 askForNewFile(this, title, QString::fromUtf8(kStem),
                               {{displayText(form.file_title), displayText(form.suffix)}});
             !path.isEmpty()) {
    to = {.path = toPath(path)};
  }
  if (!to) return;
  to->other_inputs = {m_document.file()};
  write(preview, *to);
}

void ExportPanel::write(const PreviewPtr& preview, const Destination& to) {
  m_saveJob.start(
      [preview, to](const Work& work) { return ExportWarmStart(preview->mapping, to, work); },
      [this, preview, to](const absl::StatusOr<Saved>& saved) {
        if (saved.ok()) {
          Q_EMIT finished(MessageBar::Kind::Note,
                          tr("Wrote %1.\n%2")
                              .arg(displayText(saved->path.native()), linesOf(saved->notes))
                              .trimmed());
        } else if (!absl::IsAlreadyExists(saved.status())) {
          Q_EMIT finished(MessageBar::Kind::Error,
                          tr("Nothing was exported: %1").arg(errorText(saved.status())));
        } else if (mayReplaceCheckpoint(this, tr("Export the Warm Start"), saved.status())) {
          Destination replacing = to;
          replacing.may_replace = true;
          write(preview, replacing);
        }
      });
}

void ExportPanel::saveWhenReady() {
  m_savesWhenReady =
      !m_save->isEnabled() && (m_draftJob.isRunning() || !m_document.isPreviewCurrent());
  if (m_save->isEnabled()) save();
}

void ExportPanel::showRemedies(const std::vector<Remedy>& remedies) {
  // A click on one of the old buttons may have led here.
  while (QLayoutItem* old = m_remedies->takeAt(0)) {
    old->widget()->hide();
    old->widget()->deleteLater();
    delete old;
  }
  for (const Remedy& remedy : remedies) {
    auto* button = new QPushButton(displayText(remedy.title));
    connect(button, &QPushButton::clicked, this,
            [this, remedy] { m_document.edit(displayText(remedy.title), remedy.apply); });
    m_remedies->addWidget(button);
  }
}

}  // namespace ckptscope::ui
