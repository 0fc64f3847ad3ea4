#include "widgets/plots/scatter_plot.h"

#include <algorithm>

#include <QPainter>

#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {

void ScatterPlot::setProjection(Projection projection, std::shared_ptr<const Labels> labels) {
  m_projection = std::move(projection);
  m_labels = std::move(labels);
  for (size_t axis = 0; axis < 2; ++axis) {
    const auto position = axis == 0 ? &Projection::Point::x : &Projection::Point::y;
    const auto [lowest, highest] = std::ranges::minmax_element(m_projection.points, {}, position);
    const double span = std::invoke(position, *highest) - std::invoke(position, *lowest);
    const double margin = span > 1e-200 ? span / 10 : 1;
    setAxis(axis == 0 ? Qt::Horizontal : Qt::Vertical,
            {.label = tr("PC %1 (%2% of variance)")
                          .arg(axis + 1)
                          .arg(100 * m_projection.variance_shares.at(axis), 0, 'f', 1),
             .limits = {std::invoke(position, *lowest) - margin,
                        std::invoke(position, *highest) + margin},
             .narrowestView = margin / 1000});
  }
  redraw();
}

QStringList ScatterPlot::describe(QPointF point) const {
  const Projection::Point* near = pointNear(point);
  if (near == nullptr) return {};
  return {tr("Id %1  %2").arg(displayText(near->id), labelOf(*near)),
          tr("Double-click to look up this row")};
}

void ScatterPlot::drawData(QPainter& painter) const {
  constexpr size_t kMostLabels = 150;
  QColor color = Colors(palette()).data;
  color.setAlphaF(m_projection.points.size() > 1000 ? 0.35F : 0.8F);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(color);
  std::vector<std::pair<QRectF, QString>> labels;
  for (const Projection::Point& point : m_projection.points) {
    const QPointF pixel = toPixel({point.x, point.y});
    if (!QRectF(dataRect()).contains(pixel)) continue;
    painter.drawEllipse(pixel, 2.5, 2.5);
    if (!m_labels || labels.size() == kMostLabels) continue;
    const QString text = labelOf(point).left(24);
    const QRectF room(pixel + QPointF(4, -fontMetrics().height()),
                      fontMetrics().size(0, text) + QSize(4, 0));
    if (std::ranges::none_of(labels,
                             [&](const auto& other) { return other.first.intersects(room); }))
      labels.emplace_back(room, text);
  }
  painter.setPen(palette().color(QPalette::Text));
  for (const auto& [room, text] : labels) painter.drawText(room, Qt::AlignVCenter, text);
}

void ScatterPlot::activate(QPointF point) {
  if (const Projection::Point* near = pointNear(point)) Q_EMIT idActivated(std::string(near->id));
}

const Projection::Point* ScatterPlot::pointNear(QPointF point) const {
  const auto distance = [&, from = toPixel(point)](const Projection::Point& to) {
    return QLineF(from, toPixel({to.x, to.y})).length();
  };
  const auto nearest = std::ranges::min_element(m_projection.points, {}, distance);
  return nearest != m_projection.points.end() && distance(*nearest) < 12 ? &*nearest : nullptr;
}

QString ScatterPlot::labelOf(const Projection::Point& point) const {
  return m_labels ? displayText(m_labels->Of(point.row)) : QString();
}

}  // namespace ckptscope::ui
