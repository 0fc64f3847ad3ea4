#include "widgets/edit/state_dialog.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFontDatabase>
#include <QFormLayout>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>

#include "widgets/common/controls.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {
namespace {

QPlainTextEdit* makeFileView(const QString& name) {
  auto* view = new QPlainTextEdit;
  view->setAccessibleName(name);
  view->setReadOnly(true);
  view->setTabChangesFocus(true);
  view->setLineWrapMode(QPlainTextEdit::NoWrap);
  view->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  return view;
}

}  // namespace

StateDialog::StateDialog(JobRunner& runner, const Format& format, const Address& prefix,
                         QWidget* parent)
    : QDialog(parent),
      m_latest(makeChoice(tr("Latest save"), {}, tr("The save that the run resumes from"))),
      m_old(makeFileView(tr("Now"))),
      m_new(makeFileView(tr("Rewritten"))),
      m_message(new MessageBar),
      m_job(runner) {
  setWindowTitle(tr("Rewrite the State File"));
  setAttribute(Qt::WA_DeleteOnClose);
  QLabel* explanation = makeCaption(
      tr("The file “checkpoint” tells a run which save to resume from. Its paths become relative, "
         "so that the folder can be moved. The old file is kept as a backup."));
  explanation->setWordWrap(true);
  m_old->setPlaceholderText(tr("There is no such file."));
  m_message->setDismissible(false);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  m_write = buttons->addButton(tr("Rewrite"), QDialogButtonBox::AcceptRole);
  m_write->setEnabled(false);
  auto* layout = new QFormLayout(this);
  layout->addRow(explanation);
  for (QWidget* field : std::initializer_list<QWidget*>{m_latest, m_old, m_new})
    layout->addRow(field->accessibleName(), field);
  layout->addRow(m_message);
  layout->addRow(buttons);
  resize(QSize(44, 30) * fontMetrics().height());

  connect(m_latest, &QComboBox::currentIndexChanged, this, &StateDialog::plan);
  connect(buttons, &QDialogButtonBox::accepted, this, &StateDialog::write);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  // List the folder again, since the new latest save has often just been written.
  m_job.start([format = &format, folder = prefix.parent()](
                  const Work& work) { return SavesIn(*format, folder, work); },
              [this, prefix](absl::StatusOr<std::vector<Save>> saves) {
                if (!saves.ok() || saves->empty()) {
                  m_message->showMessage(
                      MessageBar::Kind::Error,
                      saves.ok() ? tr("The folder holds no save.") : errorText(saves.status()));
                  return;
                }
                m_saves = *std::move(saves);
                for (const Save& save : m_saves)
                  m_latest->addItem(displayText(save.address.name()));
                const auto chosen = std::ranges::find(m_saves, prefix, &Save::address);
                if (chosen != m_saves.end())
                  m_latest->setCurrentIndex(static_cast<int>(chosen - m_saves.begin()));
              });
}

void StateDialog::plan() {
  m_write->setEnabled(false);
  m_job.start(
      [save = m_saves.at(m_latest->currentIndex())](const Work&) { return PlanStateRewrite(save); },
      [this](const absl::StatusOr<StateRewrite>& rewrite) {
        m_rewrite = rewrite.value_or(StateRewrite());
        m_old->setPlainText(clipboardText(m_rewrite.old_text));
        m_new->setPlainText(clipboardText(m_rewrite.new_text));
        m_write->setEnabled(m_rewrite.new_text != m_rewrite.old_text);
        m_message->clear();
        if (!rewrite.ok()) {
          m_message->showMessage(MessageBar::Kind::Error, errorText(rewrite.status()));
        } else if (!m_write->isEnabled()) {
          m_message->showMessage(MessageBar::Kind::Note, tr("The file is already up to date."));
        }
      });
}

void StateDialog::write() {
  m_write->setEnabled(false);
  m_job.start(
      [rewrite = m_rewrite](const Work&) { return WriteState(rewrite); },
      [this](const absl::StatusOr<std::filesystem::path>& backup) {
        if (!backup.ok()) {
          m_message->showMessage(MessageBar::Kind::Error, errorText(backup.status()));
          return;
        }
        QString text = tr("Wrote %1.").arg(displayText(m_rewrite.file.native()));
        if (!backup->empty())
          text += tr(" The old file is kept as %1.").arg(displayText(backup->filename().native()));
        Q_EMIT written(text);
        accept();
      });
}

}  // namespace ckptscope::ui
