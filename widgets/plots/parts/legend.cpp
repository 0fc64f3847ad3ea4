#include "widgets/plots/parts/legend.h"

#include <QPainter>

namespace ckptscope::ui {

void Legend::setEntries(std::vector<Entry> entries) {
  m_entries = std::move(entries);
  updateGeometry();
  update();
}

QSize Legend::sizeHint() const {
  int width = 0;
  for (const Entry& entry : m_entries) width += widthOf(entry);
  return {width, fontMetrics().height()};
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Colors colors(palette());
  const int side = fontMetrics().ascent();
  int left = side / 2;
  for (const Entry& entry : m_entries) {
    painter.fillRect(left, (height() - side) / 2, side, side, colors.*entry.color);
    painter.drawText(rect().adjusted(left + side + 4, 0, 0, 0), Qt::AlignVCenter, entry.name);
    left += widthOf(entry);
  }
}

int Legend::widthOf(const Entry& entry) const {
  return fontMetrics().horizontalAdvance(entry.name) + (2 * fontMetrics().height());
}

}  // namespace ckptscope::ui
