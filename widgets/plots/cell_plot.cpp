#include "widgets/plots/cell_plot.h"

#include <cmath>

#include <QPainter>

#include "core/analysis/statistics/distribution.h"

namespace ckptscope::ui {
namespace {

Interval partOf(Interval whole, int part, int parts) {
  return {std::lerp(whole.low, whole.high, 1.0 * part / parts),
          std::lerp(whole.low, whole.high, (part + 1.0) / parts)};
}

}  // namespace

void CellPlot::setGrid(Grid grid) {
  m_grid = std::move(grid);
  setAxis(Qt::Horizontal, m_grid.horizontal);
  setAxis(Qt::Vertical, m_grid.vertical);
  recolor();
  redraw();
}

QStringList CellPlot::describe(QPointF point) const {
  const std::optional<QPoint> cell = cellAt(point);
  return cell ? m_grid.describe(cell->y(), cell->x()) : QStringList();
}

void CellPlot::drawData(QPainter& painter) const {
  // Draw one image, since a long run has far too many cells to fill one by one.
  painter.save();
  const QPointF origin = toPixel({m_grid.horizontal.limits.low, m_grid.vertical.limits.low});
  const QPointF span =
      toPixel({m_grid.horizontal.limits.high, m_grid.vertical.limits.high}) - origin;
  painter.translate(origin);
  painter.scale(span.x() / std::max(1, m_image.width()), span.y() / std::max(1, m_image.height()));
  painter.setRenderHint(QPainter::SmoothPixmapTransform, false);
  painter.drawImage(0, 0, m_image);
  painter.restore();
  for (int i = 0; std::cmp_less(i, m_grid.cells.size()); ++i) {
    if (!std::isnan(m_grid.cells[i].value_or(0))) continue;
    const QRectF cell =
        toPixels(partOf(m_grid.horizontal.limits, i % m_grid.columns, m_grid.columns),
                 partOf(m_grid.vertical.limits, i / m_grid.columns, m_grid.rows()));
    // Round outwards, so that even a very thin cell is visible.
    painter.fillRect(cell.toAlignedRect(), QColor(m_colors->colorOf(m_grid.cells[i])));
    const double arm = std::min({cell.width() / 3, cell.height() / 3, 5.0});
    if (arm < 1) continue;
    painter.setPen(QPen(Qt::black, 1.5));
    painter.drawLine(cell.center() - QPointF(arm, arm), cell.center() + QPointF(arm, arm));
    painter.drawLine(cell.center() - QPointF(arm, -arm), cell.center() + QPointF(arm, -arm));
  }
  if (!m_grid.hasDiagonal) return;
  const auto [low, high] = view(Qt::Horizontal);
  painter.setPen(QPen(Colors(palette()).quiet, 1, Qt::DashLine));
  painter.drawLine(toPixel({low, low}), toPixel({high, high}));
}

void CellPlot::activate(QPointF point) {
  if (const std::optional<QPoint> cell = cellAt(point)) Q_EMIT cellActivated(cell->y(), cell->x());
}

void CellPlot::recolor() {
  m_image = QImage(m_grid.columns, m_grid.rows(), QImage::Format_ARGB32_Premultiplied);
  if (m_grid.cells.empty()) return;
  m_colors.emplace(m_grid.mode, m_grid.cells, palette());
  std::ranges::transform(m_grid.cells, reinterpret_cast<QRgb*>(m_image.bits()),
                         [this](std::optional<double> cell) {
                           return cell ? QColor(m_colors->colorOf(cell)).rgb() : 0;
                         });
  Axis scale = m_colors->axis();
  scale.label = m_grid.colorLabel;
  setColorScale(scale, m_colors->stops());
}

std::optional<QPoint> CellPlot::cellAt(QPointF point) const {
  const double across =
      FractionBetween(point.x(), m_grid.horizontal.limits.low, m_grid.horizontal.limits.high);
  const double down =
      FractionBetween(point.y(), m_grid.vertical.limits.low, m_grid.vertical.limits.high);
  if (m_grid.cells.empty() || across < 0 || across >= 1 || down < 0 || down >= 1)
    return std::nullopt;
  return QPoint(static_cast<int>(across * m_grid.columns), static_cast<int>(down * m_grid.rows()));
}

}  // namespace ckptscope::ui
