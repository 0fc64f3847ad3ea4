#include "widgets/plots/heat_map_plot.h"

#include <cmath>

#include <QPainter>

#include "core/tensor/elements.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

QImage imageOf(const HeatMap& map, const ColorMap& colors) {
  QImage image(static_cast<int>(map.columns.count()), static_cast<int>(map.rows.count()),
               QImage::Format_RGB32);
  for (int row = 0; row < image.height(); ++row) {
    auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(row));
    for (int column = 0; column < image.width(); ++column)
      pixels[column] = colors.colorOf(map.CellAt(row, column));
  }
  return image;
}

// Fades the inside of an area of NaN to thin stripes. Its edge stays solid, so that a single NaN
// stands out. `image` is drawn at the size `shown`.
void hatchNaN(QImage& image, QSizeF shown, const QPalette& palette) {
  constexpr int kPeriod = 7;
  constexpr int kEdge = 3;
  const QImage solid = image;
  const QColor nan = Colors(palette).nan;
  const auto isNaN = [&](int x, int y) {
    return solid.valid(x, y) && solid.pixel(x, y) == nan.rgb();
  };
  const QRgb pale = mix(nan, palette.color(QPalette::Base), 0.75).rgb();
  const QRgb stripe = mix(nan, palette.color(QPalette::Base), 0.5).rgb();
  for (int y = 0; y < image.height(); ++y) {
    auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(y));
    for (int x = 0; x < image.width(); ++x) {
      if (pixels[x] != nan.rgb() || !isNaN(x - kEdge, y - kEdge) || !isNaN(x + kEdge, y + kEdge))
        continue;
      const double across =
          (x * shown.width() / image.width()) + (y * shown.height() / image.height());
      pixels[x] = std::fmod(across, kPeriod) > 1.5 ? pale : stripe;
    }
  }
}

// The parts of `division` that are in view.
Extent partsIn(Interval view, const Division& division) {
  const Extent indices = indicesIn(view, division.whole());
  if (indices.length == 0) return {};
  const int64_t first = division.PartOf(indices.start);
  return {first, division.PartOf(indices.end() - 1) - first + 1};
}

// Treats the last part as full length, so that all parts are drawn at the same size.
Interval spanOfParts(Extent parts, const Division& division) {
  return spanOf({division.Part(parts.start).start, parts.length * division.part_size()});
}

Axis indexAxis(const QString& label, const Division& division, bool reversed) {
  // The limits cover a short last cell at full size, or it could become too small to see.
  return {.label = label,
          .limits = spanOfParts({0, division.count()}, division),
          .ticks = Ticks::indices(),
          .narrowestView = 5,
          .reversed = reversed};
}

}  // namespace

void HeatMapPlot::setWhole(HeatMap map, const Shape& shape, DType dtype) {
  m_whole = std::move(map);
  m_detail.reset();
  m_shape = shape;
  m_dtype = dtype;
  const QString rows =
      shape.size() > 2 ? tr("Row (axes 0–%1, flattened)").arg(shape.size() - 2) : tr("Row");
  setAxis(Qt::Horizontal,
          indexAxis(shape.size() > 1 ? tr("Column") : tr("Index"), m_whole.columns, false));
  Axis vertical = indexAxis(shape.size() > 1 ? rows : QString(), m_whole.rows, true);
  if (shape.size() < 2) vertical.ticks.places = [](Interval) { return std::vector<double>(); };
  setAxis(Qt::Vertical, vertical);
  setMode(m_mode);
}

void HeatMapPlot::setDetail(std::optional<HeatMap> map) {
  m_detail = std::move(map);
  setMode(m_mode);
}

void HeatMapPlot::setMode(ColorMap::Mode mode) {
  m_mode = mode;
  recolor();
  redraw();
}

MatrixWindow HeatMapPlot::windowInView() const {
  return {indicesIn(view(Qt::Vertical), m_whole.rows.whole()),
          indicesIn(view(Qt::Horizontal), m_whole.columns.whole())};
}

QSize HeatMapPlot::cellCapacity(QSize pane) const {
  constexpr int kSmallestCell = 3;
  const int margins = 10 * fontMetrics().height();
  return ((pane - QSize(margins, margins)) / kSmallestCell).expandedTo({32, 32});
}

QStringList HeatMapPlot::describe(QPointF point) const {
  const HeatMap& shown = map();
  const Extent row = partsIn({point.y(), point.y()}, shown.rows);
  const Extent column = partsIn({point.x(), point.x()}, shown.columns);
  if (row.length == 0 || column.length == 0) return {};
  const std::optional<double>& value = shown.CellAt(row.start, column.start);
  const QString text = value ? displayText(FormatExactAs(m_dtype, *value)) : tr("not stored");
  const Extent rows = shown.rows.Part(row.start);
  const Extent columns = shown.columns.Part(column.start);
  if (shown.IsExact()) {
    const bool isRounded = IsInteger(m_dtype) && std::abs(value.value_or(0)) >= 0x1p53;
    return {
        (isRounded ? u"%1 ≈ %2"_s : u"%1 = %2"_s)
            .arg(displayText(FormatShape(IndexOfCell(m_shape, rows.start, columns.start))), text)};
  }
  return {tr("Rows %1, columns %2").arg(extentText(rows), extentText(columns)),
          tr("Most extreme: %1").arg(text)};
}

void HeatMapPlot::drawData(QPainter& painter) const {
  drawMap(painter, m_whole, m_wholeImage);
  if (m_detail && isZoomed()) drawMap(painter, *m_detail, m_detailImage);
  if (map().IsExact()) drawValues(painter);
}

void HeatMapPlot::activate(QPointF point) {
  const Extent row = indicesIn({point.y(), point.y()}, m_whole.rows.whole());
  const Extent column = indicesIn({point.x(), point.x()}, m_whole.columns.whole());
  if (row.length > 0 && column.length > 0)
    Q_EMIT elementActivated(IndexOfCell(m_shape, row.start, column.start));
}

void HeatMapPlot::recolor() {
  if (m_whole.cells.empty()) return;
  const ColorMap colors(m_mode, map().cells, palette());
  m_wholeImage = imageOf(m_whole, colors);
  if (m_detail) m_detailImage = imageOf(*m_detail, colors);
  setColorScale(colors.axis(), colors.stops());
}

void HeatMapPlot::drawMap(QPainter& painter, const HeatMap& map, const QImage& image) const {
  const Extent rows = partsIn(view(Qt::Vertical), map.rows);
  const Extent columns = partsIn(view(Qt::Horizontal), map.columns);
  if (rows.length == 0 || columns.length == 0) return;
  const QRect source(static_cast<int>(columns.start), static_cast<int>(rows.start),
                     static_cast<int>(columns.length), static_cast<int>(rows.length));
  // Scale up first, since a PDF viewer would blur the cells into each other.
  const QSize enlarged(source.width() * (1 + (width() / source.width())),
                       source.height() * (1 + (height() / source.height())));
  QImage cells = image.copy(source).scaled(enlarged);
  const QRectF target = toPixels(spanOfParts(columns, map.columns), spanOfParts(rows, map.rows));
  hatchNaN(cells, target.size(), palette());
  painter.drawImage(target, cells);
}

void HeatMapPlot::drawValues(QPainter& painter) const {
  const HeatMap& shown = map();
  const QSizeF cell = toPixels({0, 1}, {0, 1}).size();
  if (cell.width() < fontMetrics().horizontalAdvance(u"-0.0001234"_s) + 4 ||
      cell.height() < fontMetrics().height())
    return;
  const QImage& image = &shown == &m_whole ? m_wholeImage : m_detailImage;
  const Extent rows = partsIn(view(Qt::Vertical), shown.rows);
  const Extent columns = partsIn(view(Qt::Horizontal), shown.columns);
  for (int64_t row = rows.start; row < rows.end(); ++row) {
    for (int64_t column = columns.start; column < columns.end(); ++column) {
      const std::optional<double>& value = shown.CellAt(row, column);
      painter.setPen(std::isnan(value.value_or(0))
                         ? palette().color(QPalette::Text)
                         : inkOn(image.pixel(static_cast<int>(column), static_cast<int>(row))));
      painter.drawText(toPixels(spanOf(shown.columns.Part(column)), spanOf(shown.rows.Part(row))),
                       Qt::AlignCenter, value ? roundedText(*value) : u"–"_s);
    }
  }
}

}  // namespace ckptscope::ui
