#include "widgets/common/elided_label.h"

#include <QHelpEvent>
#include <QStylePainter>
#include <QToolTip>

#include "widgets/common/text.h"

namespace ckptscope::ui {

ElidedLabel::ElidedLabel(QWidget* parent) : QLabel(parent) { setTextFormat(Qt::PlainText); }

QSize ElidedLabel::minimumSizeHint() const { return {0, QLabel::minimumSizeHint().height()}; }

bool ElidedLabel::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || !toolTip().isEmpty()) return QLabel::event(event);
  QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), toolTipOf({text()}), this);
  return true;
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
  QStylePainter(this).drawItemText(
      contentsRect(), static_cast<int>(alignment()), palette(), isEnabled(),
      fontMetrics().elidedText(text(), Qt::ElideMiddle, contentsRect().width() + 1),
      foregroundRole());
}

}  // namespace ckptscope::ui
