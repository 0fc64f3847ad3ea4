#include "widgets/plots/line_plot.h"

#include <algorithm>
#include <cmath>

#include <QPainter>

#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {

void LinePlot::setSeries(std::vector<Series> series, Axis horizontal, const QString& verticalLabel,
                         Ticks verticalTicks) {
  m_series = std::move(series);
  m_heightText = verticalTicks.wholeNumbers ? verticalTicks.text : nullptr;
  Interval span{HUGE_VAL, -HUGE_VAL};
  double lowest = 0;
  double highest = 0;
  for (const Series& each : m_series) {
    for (const QPointF& point : each.points) {
      span = {std::min(span.low, point.x() - each.binWidth),
              std::max(span.high, point.x() + each.binWidth)};
      if (point.y() > -1e200) lowest = std::min(lowest, point.y());
      if (point.y() < 1e200) highest = std::max(highest, point.y());
    }
  }
  if (span.low > span.high) span = {0, 1};
  const double margin = span.high - span.low > 1e-200 ? (span.high - span.low) / 40 : 1;
  m_horizontal = std::move(horizontal);
  m_horizontal.limits = {span.low - margin, span.high + margin};
  m_horizontal.narrowestView = margin / 10;
  setAxis(Qt::Horizontal, m_horizontal);
  // Leave room at the top for the legend.
  const double reach = highest - lowest > 1e-200 ? highest - lowest : 1;
  setAxis(Qt::Vertical,
          {.label = verticalLabel,
           .limits = {lowest * 1.05, lowest + (reach * (m_series.size() > 1 ? 1.25 : 1.08))},
           .ticks = std::move(verticalTicks)});
  redraw();
}

void LinePlot::setMarkers(std::vector<Marker> markers) {
  m_markers = std::move(markers);
  redraw();
}

QStringList LinePlot::describe(QPointF point) const {
  QStringList lines;
  for (const Series& series : m_series) {
    const auto nearest = std::ranges::min_element(
        series.points, {}, [&](QPointF each) { return std::abs(each.x() - point.x()); });
    if (nearest == series.points.end()) continue;
    lines << tr("%1 at %2: %3")
                 .arg(series.name, m_horizontal.ticks.text(nearest->x()),
                      m_heightText ? m_heightText(nearest->y()) : exactText(nearest->y()));
  }
  return lines;
}

void LinePlot::drawData(QPainter& painter) const {
  drawMarkers(painter);
  painter.setRenderHint(QPainter::Antialiasing);
  for (size_t i = 0; i < m_series.size(); ++i) {
    painter.setPen(penOf(i));
    m_series[i].binWidth > 0 ? drawBins(painter, m_series[i]) : drawLine(painter, m_series[i]);
  }
  if (m_series.size() > 1) drawLegend(painter);
}

QPen LinePlot::penOf(size_t series) const {
  const Colors colors(palette());
  if (m_series.size() > 2)
    return {colors.group(series), 1.6, static_cast<Qt::PenStyle>(Qt::SolidLine + (series % 5))};
  return {series == 0 ? colors.data : colors.positive, 1.6,
          series == 0 ? Qt::SolidLine : Qt::DashLine};
}

void LinePlot::drawBins(QPainter& painter, const Series& series) const {
  QPolygonF outline;
  for (const QPointF& point : series.points) {
    const QRectF bar = toPixels(
        {point.x() - (series.binWidth / 2), point.x() + (series.binWidth / 2)}, {0, point.y()});
    const double top = point.y() > 0 ? std::min(bar.top(), bar.bottom() - 2) : bar.bottom();
    if (outline.isEmpty()) outline << bar.bottomLeft();
    outline << QPointF(bar.left(), top) << QPointF(bar.right(), top);
    if (&point == &series.points.back()) outline << bar.bottomRight();
  }
  QColor fill = painter.pen().color();
  fill.setAlphaF(0.22F);
  painter.setBrush(fill);
  painter.drawPolygon(outline);
}

void LinePlot::drawLine(QPainter& painter, const Series& series) const {
  constexpr size_t kMostDots = 80;
  const QPen pen = painter.pen();
  painter.setBrush(pen.color());
  std::optional<QPointF> before;
  double lastCross = -HUGE_VAL;
  for (const QPointF& point : series.points) {
    if (!std::isfinite(point.y())) {
      const QPointF foot = toPixel({point.x(), 0}) - QPointF(0, 8);
      before.reset();
      if (foot.x() - lastCross < 12) continue;
      lastCross = foot.x();
      painter.setPen(QPen(Colors(palette()).nan, 2));
      painter.drawLines({QLineF(foot - QPointF(4, 4), foot + QPointF(4, 4)),
                         QLineF(foot - QPointF(4, -4), foot + QPointF(4, -4))});
      continue;
    }
    const QPointF pixel = toPixels({point.x(), point.x()}, {point.y(), point.y()}).topLeft();
    painter.setPen(pen);
    if (before) painter.drawLine(*before, pixel);
    painter.setPen(Qt::NoPen);
    if (series.points.size() <= kMostDots) painter.drawEllipse(pixel, 2.8, 2.8);
    before = pixel;
  }
}

void LinePlot::drawLegend(QPainter& painter) const {
  const int line = fontMetrics().height();
  QPointF place = dataRect().topLeft() + QPoint(line / 2, line * 2 / 3);
  for (size_t i = 0; i < m_series.size(); ++i) {
    const QString name =
        fontMetrics().elidedText(m_series[i].name, Qt::ElideMiddle, dataRect().width() / 3);
    if (place.x() + (1.5 * line) + fontMetrics().horizontalAdvance(name) > dataRect().right())
      place = {dataRect().left() + (line / 2.0), place.y() + line};
    painter.setPen(penOf(i));
    painter.drawLine(place, place + QPointF(1.2 * line, 0));
    painter.setPen(palette().color(QPalette::Text));
    painter.drawText(place + QPointF(1.5 * line, line / 3.0), name);
    place.rx() += (2.3 * line) + fontMetrics().horizontalAdvance(name);
  }
}

void LinePlot::drawMarkers(QPainter& painter) const {
  const Colors colors(palette());
  const QRect area = dataRect();
  std::vector<QRectF> labelled;
  for (const Marker& marker : m_markers) {
    const double x = toPixel({marker.x, 0}).x();
    painter.setPen(QPen(marker.isAlarm ? colors.error : colors.quiet, 1, Qt::DashLine));
    painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
    const QRectF room = roomForLabel(marker, labelled);
    if (!room.isNull())
      painter.drawText(labelled.emplace_back(room), Qt::AlignCenter, marker.label);
  }
}

QRectF LinePlot::roomForLabel(const Marker& marker, const std::vector<QRectF>& taken) const {
  const QRect area = dataRect();
  const double x = toPixel({marker.x, 0}).x();
  QRectF room(x + 3, 0, fontMetrics().horizontalAdvance(marker.label), fontMetrics().height());
  if (x > area.center().x()) room.moveRight(x - 3);
  QRectF overCurve;
  const double highest = m_series.size() > 1 ? 0.3 : 0.05;  // A legend takes the top.
  for (const double share : {0.5, 0.3, 0.7, 0.85, highest}) {
    room.moveTop(area.top() + (share * (area.height() - room.height())));
    if (std::ranges::any_of(taken, [&](const QRectF& other) { return other.intersects(room); }))
      continue;
    if (!isCrossedByCurve(room)) return room;
    if (overCurve.isNull()) overCurve = room;
  }
  return overCurve;
}

bool LinePlot::isCrossedByCurve(const QRectF& room) const {
  const auto crosses = [&](QPointF from, QPointF to) {
    const QLineF line(toPixel(from), toPixel(to));
    if (line.x2() < room.left() || line.x1() > room.right()) return false;
    const auto heightAt = [&](double x) {
      return line.pointAt(line.dx() > 0 ? std::clamp((x - line.x1()) / line.dx(), 0.0, 1.0) : 0)
          .y();
    };
    const auto [top, bottom] = std::minmax({heightAt(room.left()), heightAt(room.right())});
    return top <= room.bottom() && bottom >= room.top();
  };
  return std::ranges::any_of(m_series, [&](const Series& series) {
    return std::ranges::adjacent_find(series.points, crosses) != series.points.end();
  });
}

}  // namespace ckptscope::ui
