#include "widgets/edit/step_dialog.h"

#include <ranges>
#include <utility>

#include <QDialogButtonBox>
#include <QLabel>
#include <QPushButton>
#include <QTimer>

#include "core/edit/cast_report.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/edit/eviction_slider.h"
#include "widgets/edit/step_form.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/figure.h"

namespace ckptscope::ui {
namespace {

constexpr size_t kMostChangesListed = 500;

}  // namespace

struct StepDialog::Preview {
  Replay replay;
  int64_t bytesBefore = 0;
  std::vector<TensorChange> changes;
  std::vector<CastLoss> losses;

  static Preview of(const Replay& base, const Step& step, const Work& work) {
    if (!base.error.ok()) return {base};
    Recipe steps = base.steps;
    steps.push_back(step);
    Preview preview{base.Continued(steps, work), base.revision->Bytes()};
    if (!preview.replay.error.ok()) return preview;
    preview.changes = ChangesBetween(*base.revision, *preview.replay.revision);
    if (step.action != Step::Action::kCast) return preview;
    auto losses = ReportCast(*base.revision, step, work);
    preview.replay.error = losses.ok() ? CheckNoOverflow(*losses, step) : losses.status();
    if (losses.ok()) preview.losses = *std::move(losses);
    return preview;
  }
};

StepDialog::StepDialog(Session& session, const Step& step, std::optional<size_t> position,
                       QWidget* parent)
    : QDialog(parent),
      m_edits(session.edits()),
      m_position(position),
      m_earlier(m_edits.recipe()),
      m_form(new StepForm(step)),
      m_message(new MessageBar),
      m_summary(makeHeading({}, 1)),
      m_changes(new TextTable(tr("Changed tensors"))),
      m_job(session.runner()) {
  m_earlier.resize(position.value_or(m_earlier.size()));
  const StepSpec spec = StepForm::specOf(step.action);
  setWindowTitle(spec.title);
  setAttribute(Qt::WA_DeleteOnClose);
  QLabel* explanation = makeCaption(spec.explanation);
  explanation->setWordWrap(true);
  m_message->setObjectName(u"stepMessage"_s);
  m_message->setDismissible(false);
  m_summary->setObjectName(u"stepSummary"_s);
  m_summary->setWordWrap(true);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  m_apply = buttons->addButton(tr("Apply"), QDialogButtonBox::AcceptRole);
  buttons->button(QDialogButtonBox::Cancel)->setAutoDefault(false);
  m_apply->setDefault(true);

  auto* layout = new QVBoxLayout(this);
  layout->addWidget(explanation);
  layout->addWidget(m_form);
  if (IsEviction(step.action)) {
    m_slider = new EvictionSlider(session.runner(), m_edits.replayer(), m_earlier);
    connect(m_slider, &EvictionSlider::thresholdChosen, m_form, &StepForm::setValue);
    layout->addWidget(m_slider, 1);
    m_changes->hide();
    m_summary->hide();
  }
  layout->addWidget(m_summary);
  layout->addWidget(m_changes, 1);
  layout->addWidget(m_message);
  layout->addWidget(buttons);
  resize(QSize(44, 34) * fontMetrics().height());
  if (m_form->focusProxy() != nullptr) m_form->setFocus();

  connect(m_form, &StepForm::changed, this, &StepDialog::preview);
  connect(buttons, &QDialogButtonBox::accepted, this, &StepDialog::apply);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  // The preview is invalid once the earlier steps change.
  connect(&m_edits, &EditStore::recipeChanged, this, &StepDialog::closeWhenSafe);
  for (const Figure* figure : findChildren<Figure*>()) {
    connect(figure, &Figure::exportFailed, this,
            [this](const QString& why) { m_message->showMessage(MessageBar::Kind::Error, why); });
  }
  preview();
}

// Closing deletes the dialog, so wait while one of its file dialogs is still on the call stack.
void StepDialog::closeWhenSafe() {
  m_job.stop();
  m_form->blockSignals(true);
  m_apply->setEnabled(false);
  findChild<QDialog*>() == nullptr ? reject()
                                   : QTimer::singleShot(50, this, &StepDialog::closeWhenSafe);
}

void StepDialog::preview() {
  m_job.stop();
  m_result.reset();
  m_appliesWhenReady = false;
  m_apply->setEnabled(m_form->isComplete());
  const absl::StatusOr<Step> step = m_form->step();
  if (!step.ok()) {
    showPreview({{.error = step.status()}});
    return;
  }
  if (m_slider != nullptr) m_slider->showStep(*step);
  if (!m_form->isComplete()) {
    m_message->clear();
    m_changes->setColumns({tr("Tensor"), tr("Change")}, 2);
    m_summary->setText(tr("Fill in the fields to see what would change."));
    return;
  }
  m_summary->setText(tr("Computing the preview…"));
  m_job.start(
      [replayer = m_edits.replayer(), earlier = m_earlier, step = *step](const Work& work) {
        const Replay base = replayer(earlier, work);
        return std::pair(base, Preview::of(base, step, work));
      },
      [this](const std::pair<Replay, Preview>& result) {
        m_edits.remember(result.first);
        showPreview(result.second);
      });
}

void StepDialog::showPreview(const Preview& preview) {
  const Replay& replay = preview.replay;
  showChanges(preview);
  if (!replay.error.ok()) {
    m_apply->setEnabled(false);
    m_summary->setText(tr("This step cannot be applied."));
    m_message->showMessage(MessageBar::Kind::Error, errorText(replay.error));
    return;
  }
  m_result = replay;
  // Do not apply while a file dialog is open: applying deletes this dialog, and the user is
  // changing the step anyway.
  if (std::exchange(m_appliesWhenReady, false) && findChild<QDialog*>() == nullptr) {
    apply();
    return;
  }
  const QString before = bytesText(preview.bytesBefore);
  const QString after = bytesText(replay.outcomes.back().bytes);
  QString summary =
      tr("This step changes %1.").arg(countedText(std::ssize(preview.changes), "tensor"));
  if (before != after) summary += tr(" The checkpoint goes from %1 to %2.").arg(before, after);
  if (!preview.losses.empty()) summary += u' ' + displayText(SummaryOf(preview.losses));
  if (preview.changes.size() > kMostChangesListed)
    summary += tr(" The first %1 are listed.").arg(countText(kMostChangesListed));
  m_summary->setText(summary);
  const QString notes = linesText(replay.outcomes.back().notes);
  notes.isEmpty() ? m_message->clear() : m_message->showMessage(MessageBar::Kind::Note, notes);
}

void StepDialog::showChanges(const Preview& preview) {
  if (!preview.replay.revision) return;
  const Model& model = *preview.replay.revision->model;
  if (preview.losses.empty()) {
    m_changes->setColumns({tr("Tensor"), tr("Change")}, 2);
    for (const TensorChange& change : preview.changes | std::views::take(kMostChangesListed))
      m_changes->addRow(
          {displayText(model.ShortKey(change.key())), displayText(change.Summary(model))});
  } else {
    m_changes->setColumns({tr("Variable"), tr("Overflows"), tr("Underflows"), tr("Largest error")},
                          1);
    for (const CastLoss& loss : preview.losses | std::views::take(kMostChangesListed)) {
      QTreeWidgetItem* row =
          m_changes->addRow({displayText(loss.name), countText(loss.overflows),
                             countText(loss.underflows), roundedText(loss.largest_error)});
      if (loss.overflows > 0 && !preview.replay.error.ok())
        row->setIcon(0, themedIcon("error", Tint::Error));
    }
  }
  m_changes->fitColumns();
}

void StepDialog::apply() {
  m_appliesWhenReady = !m_result;
  if (!m_result) return;
  m_edits.remember(*m_result);
  const Step& step = m_result->steps.back();
  m_position ? m_edits.replace(*m_position, step) : m_edits.add(step);
  accept();
}

}  // namespace ckptscope::ui
