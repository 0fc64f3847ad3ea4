#include "widgets/session/checkpoint_button.h"

#include <ranges>

#include <QFileDialog>
#include <QMenu>
#include <QStyleOptionButton>
#include <QStylePainter>

#include "widgets/common/file_dialogs.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/session/session.h"
#include "widgets/session/url_dialog.h"

namespace ckptscope::ui {

CheckpointButton::CheckpointButton(const QString& name, QString placeholder, Session& session,
                                   QWidget* parent)
    : QPushButton(parent), m_session(session), m_placeholder(std::move(placeholder)) {
  setAccessibleName(name);
  setMenu(new QMenu(this));
  connect(menu(), &QMenu::aboutToShow, this, &CheckpointButton::fillMenu);
  setPath({});
}

void CheckpointButton::setPath(const std::filesystem::path& path) {
  m_path = path;
  setText(path.empty() ? m_placeholder : withoutMnemonics(shortPathText(path)));
  setToolTip(path.empty() ? accessibleName() : toolTipOf({displayText(path.native())}));
}

void CheckpointButton::paintEvent(QPaintEvent* /*event*/) {
  QStyleOptionButton option;
  initStyleOption(&option);
  option.text = fontMetrics().elidedText(
      option.text, Qt::ElideMiddle, width() - (2 * fontMetrics().height()), Qt::TextShowMnemonic);
  QStylePainter(this).drawControl(QStyle::CE_PushButton, option);
}

void CheckpointButton::fillMenu() {
  constexpr int kMostSaves = 12;
  constexpr int kMostRuns = 40;
  QMenu& items = *menu();
  items.clear();
  const auto offer = [&](const QString& text, const std::filesystem::path& path) {
    items.addAction(withoutMnemonics(text), this,
                    [this, path] { Q_EMIT chosen(GivenByUser(path).path()); });
  };
  items.addAction(themedIcon("folder"), tr("Choose &Folder…"), this, [this] { ask(true); });
  items.addAction(themedIcon("file"), tr("Choose F&ile…"), this, [this] { ask(false); });
  items.addAction(themedIcon("cloud"), tr("Choose &URL…"), this, [this] {
    auto* dialog = new UrlDialog(
        m_session.runner(), m_path.empty() ? m_session.location().folder : Address(m_path).parent(),
        this);
    connect(dialog, &UrlDialog::chosen, this, &CheckpointButton::chosen);
    dialog->open();
  });
  if (!m_none.isEmpty()) offer(m_none, {});

  const std::vector<Save>& saves = m_session.location().saves;
  items.addSection(tr("Open Run"));
  for (const Save& save : saves | std::views::reverse | std::views::take(kMostSaves))
    offer(shortPathText(save.address.path()), save.address.path());
  const std::vector<Address>& runs = m_session.runsAtHand();
  if (!runs.empty()) items.addSection(tr("Other Runs in the Folder"));
  for (const Address& latest : runs | std::views::take(kMostRuns)) {
    if (std::ranges::count(saves, latest, &Save::address) == 0)
      offer(shortPathText(latest.path()), latest.path());
  }
  items.addSection(tr("Recent"));
  for (const QString& recent : m_session.recentPaths()) {
    const std::filesystem::path path = toPath(recent);
    if (std::ranges::count(saves, path, &Save::address) + std::ranges::count(runs, Address(path)) ==
        0)
      offer(shortPathText(path), path);
  }
}

void CheckpointButton::ask(bool folder) {
  const QString start =
      fromPath(m_path.empty() ? m_session.location().folder.parent().path() : m_path.parent_path());
  const QString path = folder ? QFileDialog::getExistingDirectory(this, accessibleName(), start)
                              : askForCheckpointFile(this, accessibleName(), start);
  if (!path.isEmpty()) Q_EMIT chosen(toPath(path));
}

QString shortPathText(const std::filesystem::path& path) {
  // A save that is named after its folder, such as "variables/variables", goes by the outer folder.
  const bool repeatsFolder =
      path.filename() == path.parent_path().filename() && path.parent_path().has_parent_path();
  const std::filesystem::path shown = repeatsFolder ? path.parent_path().parent_path() : path;
  return displayText((shown.parent_path().filename() / shown.filename()).native());
}

}  // namespace ckptscope::ui
