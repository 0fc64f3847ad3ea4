#include "widgets/plots/kernel_plot.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <QtMath>

#include "widgets/common/text.h"
#include "widgets/plots/parts/color_map.h"

namespace ckptscope::ui {

KernelPlot::KernelPlot(QWidget* parent) : Figure(parent) { setMouseTracking(true); }

void KernelPlot::setTiles(KernelTiles tiles) {
  m_tiles = std::move(tiles);
  update();
}

int KernelPlot::tileCount() const {
  return static_cast<int>(m_tiles.filters * (m_tiles.is_color() ? 1 : m_tiles.inputs));
}

QImage KernelPlot::imageOf(int tile) const {
  const int64_t filter = tile % m_tiles.filters;
  const std::array<std::optional<double>, 2> ends = {-m_tiles.largest, m_tiles.largest};
  const ColorMap colors(ColorMap::Mode::Signed, ends, palette());
  QImage image(static_cast<int>(m_tiles.width), static_cast<int>(m_tiles.height),
               QImage::Format_RGB32);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const auto at = [&](int64_t input) { return m_tiles.At(filter, input, y, x); };
      if (!m_tiles.is_color()) {
        image.setPixel(x, y, colors.colorOf(at(tile / m_tiles.filters)));
      } else if (std::isfinite(at(0)) && std::isfinite(at(1)) && std::isfinite(at(2))) {
        const auto level = [&](int input) {
          return m_tiles.largest > 0 ? qRound(127.5 * (1 + (at(input) / m_tiles.largest))) : 128;
        };
        image.setPixel(x, y, qRgb(level(0), level(1), level(2)));
      } else {
        image.setPixel(x, y, colors.colorOf(NAN));
      }
    }
  }
  return image;
}

QRect KernelPlot::rectOf(int tile) const {
  const int count = tileCount();
  // One tile for each filter leaves the number of columns free, so fill the widget.
  const int columns =
      count > m_tiles.filters
          ? static_cast<int>(m_tiles.filters)
          : std::clamp(qCeil(std::sqrt(1.0 * count * width() / height())), 1, count);
  const int rows = (count + columns - 1) / columns;
  const int pitch = std::min({width() / columns, height() / rows, 8 * fontMetrics().height()});
  const QSize size = QSize(static_cast<int>(m_tiles.width), static_cast<int>(m_tiles.height))
                         .scaled(pitch * 3 / 4, pitch * 3 / 4, Qt::KeepAspectRatio);
  return {QPoint(((width() - (columns * pitch)) / 2) + ((tile % columns) * pitch),
                 (tile / columns) * pitch),
          size};
}

void KernelPlot::paintFigure(QPainter& painter) {
  for (int tile = 0; tile < tileCount(); ++tile) painter.drawImage(rectOf(tile), imageOf(tile));
}

void KernelPlot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  paintFigure(painter);
}

void KernelPlot::mouseMoveEvent(QMouseEvent* event) {
  QStringList lines;
  for (int tile = 0; tile < tileCount(); ++tile) {
    const QRect area = rectOf(tile);
    if (!area.contains(event->pos())) continue;
    const int64_t filter = tile % m_tiles.filters;
    const int64_t row = (event->pos().y() - area.top()) * m_tiles.height / area.height();
    const int64_t column = (event->pos().x() - area.left()) * m_tiles.width / area.width();
    lines << tr("Filter %1, row %2, column %3").arg(filter).arg(row).arg(column);
    const Extent inputs = m_tiles.is_color() ? Extent{0, 3} : Extent{tile / m_tiles.filters, 1};
    for (int64_t input = inputs.start; input < inputs.end(); ++input)
      lines
          << tr("Input %1: %2").arg(input).arg(roundedText(m_tiles.At(filter, input, row, column)));
  }
  QToolTip::showText(event->globalPosition().toPoint(), toolTipOf(lines), this);
}

}  // namespace ckptscope::ui
