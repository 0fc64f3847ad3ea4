#include "widgets/warmstart/notice_list.h"

#include <utility>

#include <QLabel>
#include <QPushButton>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {
namespace {

// A model with hundreds of tables has a notice for each.
constexpr size_t kMostShown = 60;

}  // namespace

NoticeList::NoticeList(QWidget* parent) : QScrollArea(parent) {
  setAccessibleName(tr("Notices"));
  setWidgetResizable(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setBackgroundRole(QPalette::Base);
  setFocusPolicy(Qt::NoFocus);
}

void NoticeList::setNotices(const std::vector<Notice>& notices, const QString& whenEmpty) {
  auto* content = new QWidget;
  content->setBackgroundRole(QPalette::Base);
  auto* layout = new QVBoxLayout(content);
  layout->setContentsMargins(4, 6, 6, 6);
  layout->setSpacing(fontMetrics().height() / 2);
  for (const Notice& notice : std::span(notices).first(std::min(notices.size(), kMostShown)))
    layout->addWidget(makeRow(notice));
  if (notices.size() > kMostShown)
    layout->addWidget(makeCaption(tr("… and %1 more.").arg(notices.size() - kMostShown)));
  if (notices.empty()) layout->addWidget(makeCaption(whenEmpty), 1, Qt::AlignCenter);
  layout->addStretch(notices.empty() ? 0 : 1);
  // A click on one of the old buttons may have led to this call, so move the focus and delete the
  // buttons later.
  if (isAncestorOf(window()->focusWidget())) setFocus();
  if (QWidget* old = takeWidget()) old->deleteLater();
  setWidget(content);
  QWidget* previous = this;
  for (QPushButton* button : content->findChildren<QPushButton*>())
    setTabOrder(std::exchange(previous, button), button);
}

QWidget* NoticeList::makeRow(const Notice& notice) {
  auto* row = new QWidget;
  row->setObjectName(QString::fromStdString(notice.kind));
  auto* icon = new QToolButton;
  icon->setAutoRaise(true);
  icon->setIcon(iconOf(notice.severity));
  icon->setAccessibleName(displayText(SeverityName(notice.severity)));
  icon->setFocusPolicy(Qt::NoFocus);
  icon->setAttribute(Qt::WA_TransparentForMouseEvents, !notice.item);
  icon->setToolTip(notice.item ? tr("Show this variable in the target") : icon->accessibleName());
  if (notice.item) {
    connect(icon, &QToolButton::clicked, this,
            [this, item = *notice.item] { Q_EMIT itemChosen(item); });
  }
  QLabel* message = makeLabel(displayText(notice.message));
  message->setWordWrap(true);
  letShrink(message);

  auto* layout = makeFlush<QHBoxLayout>(row);
  layout->setSpacing(4);
  layout->addWidget(icon, 0, Qt::AlignTop);
  layout->addWidget(message, 1);
  // Stack the buttons next to a long message or in a narrow list, to leave room for the text.
  constexpr size_t kLongMessage = 130;
  const bool isNarrow = isVisible() && width() < 100 * fontMetrics().averageCharWidth();
  auto* buttons = new QBoxLayout(notice.message.size() > kLongMessage ||
                                         (isNarrow && notice.remedies.size() > 1)
                                     ? QBoxLayout::TopToBottom
                                     : QBoxLayout::LeftToRight);
  buttons->setSpacing(2);
  layout->addLayout(buttons);
  layout->setAlignment(buttons, Qt::AlignTop);
  for (const Remedy& remedy : notice.remedies) {
    auto* button = new QPushButton(withoutMnemonics(displayText(remedy.title)));
    button->setToolTip(tr("Changes the plan; Ctrl+Z undoes the change"));
    connect(button, &QPushButton::clicked, this,
            [this, remedy, item = notice.item] { Q_EMIT remedyChosen(remedy, item); });
    buttons->addWidget(button);
  }
  return row;
}

}  // namespace ckptscope::ui
