#include "widgets/plots/ridge_plot.h"

#include <algorithm>
#include <cmath>

#include <QPainter>

#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {

void RidgePlot::setRidges(std::vector<Ridge> ridges) {
  m_ridges = std::move(ridges);
  QStringList names;
  Interval span{HUGE_VAL, -HUGE_VAL};
  for (const Ridge& ridge : m_ridges) {
    names << ridge.name;
    for (const std::optional<Sketch>& sketch : ridge.sketches) {
      if (sketch)
        span = {std::min(span.low, std::max(sketch->low, -1e200)),
                std::max(span.high, std::min(sketch->high, 1e200))};
    }
  }
  if (span.low > span.high) span = {0, 0};
  const double margin = span.high - span.low > 1e-9 * std::abs(span.high) + 1e-200
                            ? (span.high - span.low) / 20
                            : std::abs(span.high) + 1;
  // Allow deep zoom, since the range of a diverged save dwarfs that of earlier saves.
  setAxis(Qt::Horizontal, {.label = tr("Value"),
                           .limits = {span.low - margin, span.high + margin},
                           .narrowestView = margin * 1e-9});
  Axis saves = namesAxis(names, Qt::Vertical);
  saves.label = tr("Step");
  saves.limits.low -= 0.5;
  saves.narrowestView = 0;
  setAxis(Qt::Vertical, saves);
  redraw();
}

QStringList RidgePlot::describe(QPointF point) const {
  const Extent row = ridgesIn({point.y(), point.y()});
  if (row.length == 0) return {};
  const Ridge& ridge = m_ridges[row.start];
  QStringList lines = {tr("Step %1").arg(ridge.name)};
  if (const std::optional<Sketch>& sketch = ridge.sketches[0])
    lines << tr("Most values lie from %1 to %2")
                 .arg(roundedText(sketch->low), roundedText(sketch->high));
  return lines << tr("Double-click to open this save");
}

void RidgePlot::drawData(QPainter& painter) const {
  const Colors colors(palette());
  painter.setRenderHint(QPainter::Antialiasing);
  for (int64_t row = 0; row < std::ssize(m_ridges); ++row) {
    const Ridge& ridge = m_ridges[row];
    if (ridge.sketches[0]) {
      painter.setPen(QPen(colors.data, 1.3));
      painter.setBrush(mix(colors.data, palette().color(QPalette::Base), 0.6));
      painter.drawPolygon(outlineOf(*ridge.sketches[0], row));
    }
    if (ridge.sketches[1]) {
      painter.setPen(QPen(colors.positive, 1.5, Qt::DashLine));
      painter.drawPolyline(outlineOf(*ridge.sketches[1], row));
    }
  }
  painter.setPen(colors.nan);
  for (int64_t row = 0; row < std::ssize(m_ridges); ++row) {
    if (m_ridges[row].nonFinite == 0) continue;
    const QString count = tr("%1 not finite").arg(countText(m_ridges[row].nonFinite));
    const QRectF place =
        painter.boundingRect(toPixels(view(Qt::Horizontal), spanOf({row, 1})).adjusted(0, 0, -6, 0),
                             Qt::AlignRight | Qt::AlignVCenter, count);
    painter.fillRect(place.adjusted(-3, 0, 3, 0), palette().base());
    painter.drawText(place, count);
  }
}

void RidgePlot::activate(QPointF point) {
  if (const Extent row = ridgesIn({point.y(), point.y()}); row.length > 0)
    Q_EMIT ridgeActivated(row.start);
}

QPolygonF RidgePlot::outlineOf(const Sketch& sketch, int64_t row) const {
  constexpr double kHeight = 1.25;  // In rows, so that each ridge overlaps the row above.
  const double tallest = std::max(std::ranges::max(sketch.counts), 1e-30F);
  const auto pixelAt = [&](double bin, double count) {
    const double x = std::lerp(sketch.low, sketch.high, bin / Sketch::kBins);
    const double y = static_cast<double>(row) + 0.35 - (kHeight * count / tallest);
    return toPixels({x, x}, {y, y}).topLeft();
  };
  QPolygonF outline = {pixelAt(0, 0)};
  for (int bin = 0; bin < Sketch::kBins; ++bin)
    outline << pixelAt(bin + 0.5, sketch.counts.at(bin));
  return outline << pixelAt(Sketch::kBins, 0);
}

}  // namespace ckptscope::ui
