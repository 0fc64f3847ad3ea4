#include "widgets/common/message_bar.h"

#include <memory>

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QLabel>
#include <QPainter>
#include <QToolButton>

#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {

MessageBar::MessageBar(QWidget* parent)
    : QWidget(parent), m_label(makeLabel()), m_offers(makeFlush<QHBoxLayout>()) {
  m_label->setWordWrap(true);
  letShrink(m_label);
  auto* copy = new QAction(themedIcon("copy"), tr("Copy message"), this);
  connect(copy, &QAction::triggered, this,
          [this] { QGuiApplication::clipboard()->setText(text()); });
  auto* dismiss = new QAction(themedIcon("close"), tr("Dismiss"), this);
  connect(dismiss, &QAction::triggered, this, &MessageBar::clear);
  m_dismiss = makeButton(dismiss);

  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(2 * fontMetrics().height() + 4, 5, 5, 5);
  layout->setSpacing(2);
  layout->addWidget(m_label, 1);
  layout->addLayout(m_offers);
  layout->addWidget(makeButton(copy), 0, Qt::AlignTop);
  layout->addWidget(m_dismiss, 0, Qt::AlignTop);
  hide();
}

void MessageBar::showOffer(Kind kind, const QString& text, const QList<QAction*>& actions) {
  // Delete the old buttons later, since a click on one of them may have led to this call.
  while (const std::unique_ptr<QLayoutItem> item{m_offers->takeAt(0)}) {
    item->widget()->hide();
    item->widget()->deleteLater();
  }
  for (QAction* action : actions) {
    QToolButton* button = makeButton(action);
    button->setAutoRaise(false);
    m_offers->addWidget(button, 0, Qt::AlignTop);
  }
  m_kind = kind;
  m_label->setText(text);
  show();
  // The bar first appears at a default size, which would leave stale pixels in the parent.
  parentWidget()->update();
}

void MessageBar::clear() {
  m_label->clear();
  hide();
}

QString MessageBar::text() const { return m_label->text(); }

void MessageBar::setDismissible(bool dismissible) { m_dismiss->setVisible(dismissible); }

void MessageBar::paintEvent(QPaintEvent* /*event*/) {
  const Colors colors(palette());
  QColor color = colors.data;
  QIcon icon = themedIcon("note", Tint::Accent);
  if (m_kind == Kind::Warning)
    std::tie(color, icon) = std::pair(colors.warning, themedIcon("warning", Tint::Warning));
  if (m_kind == Kind::Error)
    std::tie(color, icon) = std::pair(colors.error, themedIcon("error", Tint::Error));

  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  const QColor base = palette().color(QPalette::Base);
  painter.setPen(mix(base, color, 0.5));
  painter.setBrush(mix(base, color, 0.1));
  painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
  const int side = fontMetrics().height() + 2;
  icon.paint(&painter, side / 2, (height() - side) / 2, side, side);
}

}  // namespace ckptscope::ui
