#include "widgets/plots/bars_plot.h"

#include <algorithm>

#include <QPainter>

#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {

void BarsPlot::setBars(std::vector<Bar> bars, const QString& label) {
  m_bars = std::move(bars);
  QStringList names;
  double longest = 0;
  for (const Bar& bar : m_bars) {
    names << bar.name;
    if (bar.length < 1e200) longest = std::max(longest, bar.length);
  }
  setAxis(Qt::Horizontal, {.label = label, .limits = {0, longest > 1e-200 ? longest * 1.3 : 1}});
  setAxis(Qt::Vertical, namesAxis(names, Qt::Vertical));
  redraw();
}

QStringList BarsPlot::describe(QPointF point) const {
  const Extent row = barsIn({point.y(), point.y()});
  if (row.length == 0) return {};
  return {m_bars[row.start].name, exactText(m_bars[row.start].length),
          tr("Double-click to select")};
}

void BarsPlot::drawData(QPainter& painter) const {
  const Colors colors(palette());
  const Extent rows = barsIn(view(Qt::Vertical));
  painter.setPen(colors.quiet);
  for (int64_t row = rows.start; row < rows.end(); ++row) {
    const Bar& bar = m_bars[row];
    const QRectF room = toPixels(
        {0, std::min(bar.isNonFinite ? HUGE_VAL : bar.length, view(Qt::Horizontal).high / 1.3)},
        spanOf({row, 1}));
    const double thickness = std::clamp(room.height() * 0.7, 1.0, 1.4 * fontMetrics().height());
    if (bar.length > 0 || bar.isNonFinite)
      painter.fillRect(QRectF(room.left(), room.center().y() - (thickness / 2),
                              std::max(2.0, room.width()), thickness),
                       bar.isNonFinite ? colors.nan : colors.data);
    if (room.height() >= fontMetrics().height())
      painter.drawText(QRectF(room.right() + 6, room.top(), width(), room.height()),
                       Qt::AlignVCenter, bar.note);
  }
}

void BarsPlot::activate(QPointF point) {
  if (const Extent row = barsIn({point.y(), point.y()}); row.length > 0)
    Q_EMIT barActivated(row.start);
}

}  // namespace ckptscope::ui
