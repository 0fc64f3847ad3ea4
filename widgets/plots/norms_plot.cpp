#include "widgets/plots/norms_plot.h"

#include <QPainter>

#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {

void NormsPlot::setWhole(Norms norms) {
  m_whole = std::move(norms);
  m_detail.reset();
  setAxis(Qt::Horizontal, {.label = m_whole.axis == MatrixAxis::kRows ? tr("Row") : tr("Column"),
                           .limits = spanOf(m_whole.lines.whole()),
                           .ticks = Ticks::indices(),
                           .narrowestView = 4});
  fitNorms();
}

void NormsPlot::setDetail(std::optional<Norms> norms) {
  m_detail = std::move(norms);
  fitNorms();
}

QStringList NormsPlot::describe(QPointF point) const {
  const Norms& shown = norms();
  const Extent line = indicesIn({point.x(), point.x()}, shown.lines.whole());
  if (line.length == 0) return {};
  const int64_t number = shown.lines.PartOf(line.start);
  const NormGroup& group = shown.groups[number];
  QStringList lines = {(shown.axis == MatrixAxis::kRows ? tr("Row %1") : tr("Column %1"))
                           .arg(extentText(shown.lines.Part(number)))};
  if (group.finite == 1) lines << tr("Norm %1").arg(exactText(group.max));
  if (group.finite > 1) {
    lines << tr("Norms from %1 to %2, largest at %3")
                 .arg(roundedText(group.min), roundedText(group.max))
                 .arg(group.largest_line);
  }
  if (group.non_finite > 0) lines << tr("%1 with NaN or infinity").arg(countText(group.non_finite));
  if (group.finite + group.non_finite == 0) lines << tr("Not stored");
  return lines;
}

void NormsPlot::drawData(QPainter& painter) const {
  const Norms& shown = norms();
  const Colors colors(palette());
  const QColor pale = mix(colors.data, palette().color(QPalette::Base), 0.5);
  for (int64_t number = 0; number < std::ssize(shown.groups); ++number) {
    const NormGroup& group = shown.groups[number];
    const auto fill = [&](double height, const QColor& color) {
      QRectF bar = toPixels(spanOf(shown.lines.Part(number)), {0, height});
      if (bar.width() > 4) bar.adjust(0, 0, -1, 0);
      if (bar.width() < 2) bar.setLeft(bar.right() - 2);
      painter.fillRect(bar, color);
    };
    if (group.non_finite > 0) fill(view(Qt::Vertical).high, colors.nan);
    if (group.finite == 0) continue;
    fill(group.max, pale);
    fill(group.min, colors.data);
  }
}

void NormsPlot::fitNorms() {
  const double largest = norms().all.max;
  setAxis(Qt::Vertical, {.label = tr("L2 norm"), .limits = {0, largest > 0 ? largest * 1.05 : 1}});
  redraw();
}

}  // namespace ckptscope::ui
