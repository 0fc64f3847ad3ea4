#include "widgets/plots/joint_plot.h"

#include <QPainter>

#include "widgets/common/theme.h"

namespace ckptscope::ui {
namespace {

void drawArrow(QPainter& painter, const QLineF& shaft) {
  painter.drawLine(shaft);
  for (const double angle : {-155, 155})
    painter.drawLine(QLineF::fromPolar(std::min(7.0, shaft.length()), shaft.angle() + angle)
                         .translated(shaft.p2()));
}

}  // namespace

void JointPlot::setArrows(std::map<int64_t, QString> arrows) {
  m_arrows = std::move(arrows);
  redraw();
}

QStringList JointPlot::describe(QPointF point) const {
  return ScatterPlot::describe(point).mid(0, 1);
}

void JointPlot::drawData(QPainter& painter) const {
  const Colors colors(palette());
  const std::vector<Projection::Point>& points = projection().points;
  const auto pixelOf = [&](size_t i) {
    return toPixels({points[i].x, points[i].x}, {points[i].y, points[i].y}).topLeft();
  };
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setOpacity(points.size() > 1000 ? 0.35 : 0.7);
  for (size_t i = 0; i < points.size(); ++i) {
    const bool isB = i % 2 == 1;
    painter.setPen(isB ? QPen(colors.positive) : QPen(Qt::NoPen));
    painter.setBrush(isB ? QBrush() : QBrush(colors.data));
    painter.drawEllipse(pixelOf(i), 2.3, 2.3);
  }
  painter.setOpacity(1);
  painter.setPen(QPen(palette().color(QPalette::Text), 1.3));
  for (size_t i = 0; i + 1 < points.size(); i += 2) {
    const auto arrow = m_arrows.find(points[i].row);
    if (arrow == m_arrows.end()) continue;
    drawArrow(painter, {pixelOf(i), pixelOf(i + 1)});
    const QString name = arrow->second.left(24);
    const QPointF tip = pixelOf(i + 1);
    const double lastStart = dataRect().right() - painter.fontMetrics().horizontalAdvance(name);
    painter.drawText(QPointF(std::min(tip.x() + 5, lastStart), tip.y() - 6), name);
  }
  QRect legend = dataRect().adjusted(6, 2, 0, 0);
  for (const auto& [text, color] :
       {std::pair(u"● A"_qs, colors.data),
        {u"○ B"_qs, colors.positive},
        {projection().is_sample ? tr("a sample of the rows") : QString(), colors.quiet}}) {
    painter.setPen(color);
    painter.drawText(legend, text);
    legend.setLeft(legend.left() + painter.fontMetrics().horizontalAdvance(text) +
                   painter.fontMetrics().height());
  }
}

}  // namespace ckptscope::ui
