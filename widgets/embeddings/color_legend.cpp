#include "widgets/embeddings/color_legend.h"

#include <cmath>

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

ColorLegend::ColorLegend(QWidget* parent) : QWidget(parent) {
  setMouseTracking(true);
  layOut();
}

void ColorLegend::setColoring(RowColoringPtr coloring) {
  m_coloring = std::move(coloring);
  layOut();
  update();
}

void ColorLegend::layOut() {
  const int line = fontMetrics().height();
  m_names.clear();
  m_places.clear();
  for (size_t i = 0; m_coloring && i < m_coloring->groups.size(); ++i)
    m_names << fontMetrics().elidedText(m_coloring->groups[i].name, Qt::ElideRight, 8 * line);
  if (m_coloring && m_coloring->otherRows > 0) m_names << tr("other");
  QRect place(0, 0, 0, line);
  for (const QString& name : std::as_const(m_names)) {
    place.moveLeft(place.right() + 1);
    place.setWidth(fontMetrics().horizontalAdvance(name) + (line * 3 / 2));
    if (place.left() > 0 && place.right() > width()) place.moveTo(0, place.bottom() + 1);
    m_places.push_back(place);
  }
  setFixedHeight(place.bottom() + 1);
}

std::optional<uint32_t> ColorLegend::groupAt(QPoint position) const {
  for (uint32_t group = 0; m_coloring && group < m_coloring->groups.size(); ++group) {
    if (m_places[group].contains(position)) return group;
  }
  return std::nullopt;
}

void ColorLegend::paintEvent(QPaintEvent* /*event*/) {
  if (!m_coloring) return;
  QPainter painter(this);
  if (m_coloring->groups.empty()) {
    paintBar(painter);
    return;
  }
  const auto colors = m_coloring->colorsIn(palette());
  const int line = fontMetrics().height();
  painter.setRenderHint(QPainter::Antialiasing);
  for (size_t i = 0; i < m_places.size(); ++i) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(colors.at(i < m_coloring->groups.size() ? i + 1 : 0)));
    painter.drawEllipse(m_places[i].topLeft() + QPointF(line, line) / 2, line / 3.5, line / 3.5);
    painter.setPen(palette().color(QPalette::Text));
    painter.drawText(m_places[i].adjusted(line, 0, 0, 0), m_names[static_cast<qsizetype>(i)]);
  }
}

void ColorLegend::paintBar(QPainter& painter) const {
  const ColumnScale& scale = m_coloring->scale;
  const auto textOf = [&](double place) {
    return QString::number(scale.is_log ? std::pow(10.0, place) : place, 'g', 3);
  };
  const QString low = m_coloring->title + u"  "_s + textOf(scale.range.low);
  const QString high = textOf(scale.range.high) + (scale.is_log ? tr(" (log scale)") : QString());
  const int start = fontMetrics().horizontalAdvance(low) + 6;
  const int length = qBound(20, width() - start - fontMetrics().horizontalAdvance(high) - 6,
                            12 * fontMetrics().height());
  painter.setPen(palette().color(QPalette::Text));
  painter.drawText(rect(), low);
  painter.drawText(rect().adjusted(start + length + 6, 0, 0, 0), high);
  const auto colors = m_coloring->colorsIn(palette());
  for (int x = 0; x < length; ++x)
    painter.fillRect(start + x, 3, 1, height() - 6,
                     QColor(colors.at(1 + (x * (RowColoring::kShades - 2) / length))));
}

void ColorLegend::resizeEvent(QResizeEvent* /*event*/) { layOut(); }

void ColorLegend::mouseMoveEvent(QMouseEvent* event) {
  QStringList lines;
  if (const std::optional<uint32_t> number = groupAt(event->pos())) {
    const RowColoring::Group& group = m_coloring->groups[*number];
    lines << group.name << tr("Click to select its %1.").arg(countedText(group.rows, "row"));
  }
  setCursor(lines.isEmpty() ? Qt::ArrowCursor : Qt::PointingHandCursor);
  QToolTip::showText(event->globalPosition().toPoint(), toolTipOf(lines), this);
}

void ColorLegend::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<uint32_t> group = groupAt(event->pos());
  if (group && event->button() == Qt::LeftButton) Q_EMIT groupClicked(m_coloring->column, *group);
}

}  // namespace ckptscope::ui
