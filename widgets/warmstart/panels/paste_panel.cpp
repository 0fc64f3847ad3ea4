#include "widgets/warmstart/panels/paste_panel.h"

#include <algorithm>
#include <ranges>

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>

#include "widgets/common/controls.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/warmstart/code_edit.h"

namespace ckptscope::ui {
namespace {

QString readingOf(const Settings& settings) {
  if (settings.api == Api::kInitFromCheckpoint)
    return PastePanel::tr(
        "Read as an assignment map for init_from_checkpoint, from the source's names to the "
        "target's.");
  const QString patterns = countedText(std::ssize(settings.patterns), "pattern");
  if (settings.api == Api::kSaver)
    return PastePanel::tr(
               "Read as %1 for a Saver, matched against the start of the names of all global "
               "variables and saveable objects.")
        .arg(patterns);
  switch (settings.spelling) {
    case Settings::Spelling::kString:
      return PastePanel::tr(
          "Read as a string, so warm_start searches only the trainable variables. In a list, the "
          "same pattern would search all.");
    case Settings::Spelling::kList:
      return PastePanel::tr(
                 "Read as a list of %1, so warm_start searches all global variables, slots and "
                 "counters too.")
          .arg(patterns);
    case Settings::Spelling::kNone:
      break;
  }
  return PastePanel::tr(
      "Read as None, so warm_start loads only the variables that have a vocabulary.");
}

QString overridesOf(const Plan& plan) {
  const bool isAsPasted = plan.optimizer == Plan::Carry::kAsPasted &&
                          plan.global_step == Plan::Carry::kAsPasted &&
                          plan.FindPasted() == plan.rules.size() - 1;
  return isAsPasted ? QString()
                    : PastePanel::tr(" Your later choices under Rules override these settings.");
}

// Whether `after` is a small edit of `before`. A small edit keeps the rules that were added after
// pasting; entirely new settings drop them.
bool isCorrection(std::string_view before, std::string_view after) {
  const auto front = std::ranges::mismatch(before, after).in1 - before.begin();
  const auto back =
      std::ranges::mismatch(std::views::reverse(before), std::views::reverse(after)).in1 -
      before.rbegin();
  // Check the length too: the first letter typed over a selection may happen to match the old text.
  const bool keepsMost = 2 * after.size() >= before.size();
  return keepsMost && front + back >= std::min(std::ssize(before), std::ssize(after));
}

}  // namespace

PastePanel::PastePanel(PlanDocument& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_text(new CodeEdit(tr("Settings"))),
      m_api(makeChoice(tr("API"),
                       {tr("warm_start, or an Estimator"), tr("A Saver over variables and tables")},
                       tr("How your program uses the patterns. Only a Saver loads keyed tables."))),
      m_reading(makeCaption()),
      m_error(new MessageBar) {
  m_text->setPlaceholderText(
      tr("Paste your TensorFlow settings to see what they would load: a pattern, a list, an "
         "assignment map, JSON settings or a whole WarmStartSettings(…)."));

  m_reading->setObjectName(u"reading"_s);
  m_reading->setWordWrap(true);
  letShrink(m_reading);
  m_error->setDismissible(false);
  auto* choices = new QFormLayout;
  choices->addRow(tr("Restored by"), m_api);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(choices);
  layout->addWidget(m_reading);
  layout->addWidget(m_text, 1);
  layout->addWidget(m_error);

  connect(m_text, &QPlainTextEdit::textChanged, this, &PastePanel::applyText);
  connect(m_api, &QComboBox::activated, this, [this](int index) {
    m_hasChosenApi = true;
    m_document.edit(tr("Choose how the settings are used"), [&](Plan& plan) {
      if (const auto pasted = plan.FindPasted()) plan.rules[*pasted].api = static_cast<Api>(index);
    });
  });
  connect(&document, &PlanDocument::planChanged, this, &PastePanel::showPlan);
  connect(&document, &PlanDocument::previewChanged, this, &PastePanel::showOutcome);
}

void PastePanel::setText(const QString& text) { m_text->setPlainText(text); }

void PastePanel::applyText() {
  const std::optional<size_t> old = m_document.plan().FindPasted();
  const bool isBlank = m_text->toPlainText().trimmed().isEmpty();
  std::error_code ignored;
  const Rule rule{.subject = m_text->toPlainText().toStdString(),
                  .source = m_document.currentSource(),
                  .api = static_cast<Api>(m_api->currentIndex()),
                  .folder = m_document.file().empty() ? std::filesystem::current_path(ignored)
                                                      : m_document.file().parent_path()};
  // Syntax highlighting also emits textChanged, so check for a real change.
  if (old ? m_document.plan().rules[*old].subject == rule.subject : isBlank) return;
  m_document.edit(
      tr("Paste settings"),
      [&](Plan& plan) {
        if (old && !isBlank && isCorrection(plan.rules[*old].subject, rule.subject)) {
          plan.rules[*old].subject = rule.subject;
          return;
        }
        if (old) plan.RemoveRule(*old);
        if (!isBlank) plan.Paste(rule);
        if (!isBlank && rule.api == Api::kSaver && plan.form == "warm-start") plan.form = "saver";
      },
      PlanDocument::Merge::PastedText);
}

void PastePanel::showPlan() {
  const std::optional<size_t> pasted = m_document.plan().FindPasted();
  const Rule* rule = pasted ? &m_document.plan().rules[*pasted] : nullptr;
  const QString text = rule != nullptr ? QString::fromStdString(rule->subject) : QString();
  if (rule != nullptr) m_api->setCurrentIndex(static_cast<int>(rule->api));
  if (text.trimmed() == m_text->toPlainText().trimmed()) return;
  const QSignalBlocker quiet(m_text);
  m_text->setPlainText(text);
}

void PastePanel::showOutcome() {
  const PreviewPtr& preview = m_document.preview();
  const std::optional<size_t> pasted = preview ? preview->mapping.plan.FindPasted() : std::nullopt;
  if (preview && !pasted && !m_hasChosenApi)
    m_api->setCurrentIndex(static_cast<int>(
        preview->mapping.target().has_deeprec_tables() ? Api::kSaver : Api::kWarmStart));
  const absl::Status status = pasted ? preview->mapping.outcomes[*pasted].status : absl::OkStatus();
  m_text->markError(ErrorPositionOf(status));
  status.ok() ? m_error->clear() : m_error->showMessage(MessageBar::Kind::Error, errorText(status));
  m_api->setDisabled(pasted && preview->mapping.pasted &&
                     preview->mapping.pasted->settings.api == Api::kInitFromCheckpoint);
  const bool isRead = pasted && preview->mapping.pasted;
  m_reading->setText(
      isRead ? readingOf(preview->mapping.pasted->settings) + overridesOf(preview->mapping.plan)
             : tr("Pasted settings replace the current selection; Undo restores it."));
}

void PastePanel::takeFocus() { m_text->setFocus(); }

}  // namespace ckptscope::ui
