#include "widgets/embeddings/row_map_plot.h"

#include <QMouseEvent>
#include <QPainter>

#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {
namespace {

void drawArrow(QPainter& painter, const QLineF& shaft) {
  constexpr double kShortest = 4;
  if (!(shaft.length() >= kShortest)) return;
  painter.drawLine(shaft);
  const double head = std::min(4 + (2 * painter.pen().widthF()), shaft.length());
  for (const double angle : {-155, 155})
    painter.drawLine(QLineF::fromPolar(head, shaft.angle() + angle).translated(shaft.p2()));
}

QFont boldIf(QFont font, bool isBold) {
  font.setBold(isBold);
  return font;
}

}  // namespace

RowMapPlot::RowMapPlot(JobRunner& runner, QWidget* parent)
    : Plot(parent), m_job(runner), m_lasso(new QAction(themedIcon("lasso"), tr("Lasso"), this)) {
  setAccessibleName(tr("Map"));
  m_lasso->setCheckable(true);
  m_lasso->setToolTip(tr("Select rows by drawing around them. Shift and a drag do the same."));
  connect(m_lasso, &QAction::toggled, this,
          [this](bool isOn) { setCursor(isOn ? Qt::CrossCursor : Qt::ArrowCursor); });
  connect(this, &Plot::viewChanged, this, &RowMapPlot::render);
  fitAxes();
}

void RowMapPlot::setScene(MapScene scene, const QString& text) {
  const RowMapPtr before = std::exchange(m_scene, std::move(scene)).map;
  const RowMapPtr& map = m_scene.map;
  m_text = text;
  if (!map) {
    m_job.stop();
    m_picture = {};
    m_marks = {};
  }
  if (!map || !before || map->method != before->method || (map != before && !isZoomed())) fitAxes();
  map ? render() : redraw();
}

void RowMapPlot::setMarks(Marks marks) {
  m_marks = std::move(marks);
  redraw();
}

void RowMapPlot::fitAxes() {
  for (size_t number = 0; number < 2; ++number) {
    Axis axis;
    axis.ticks.places = [](Interval) { return std::vector<double>(); };
    if (const RowMapPtr& map = m_scene.map) {
      const auto [low, high] = map->bounds.at(number);
      const double margin = (high - low) / 25;
      axis.limits = {low - margin, high + margin};
      axis.narrowestView = margin / 200;
      axis.label = map->method == MapMethod::kUmap
                       ? tr("UMAP %1").arg(number + 1)
                       : tr("PC %1 (%2% of variance)")
                             .arg(number + 1)
                             .arg(100 * map->variance_shares.at(number), 0, 'f', 1);
    }
    setAxis(number == 0 ? Qt::Horizontal : Qt::Vertical, axis);
  }
}

void RowMapPlot::render() {
  // A running job is left to finish, or a slider that keeps moving would never get a picture.
  m_isOutdated = m_job.isRunning();
  if (!m_scene.map || m_isOutdated) return;
  const QSize size = dataRect().size().expandedTo({16, 16});
  m_job.start(
      [scene = m_scene, shown = std::array{view(Qt::Horizontal), view(Qt::Vertical)}, size,
       colors = palette()](const Work&) { return MapPicture::of(scene, shown, size, colors); },
      [this, size](MapPicture picture) {
        m_picture = std::move(picture);
        redraw();
        if (m_isOutdated || dataRect().size().expandedTo({16, 16}) != size) render();
      });
}

QPointF RowMapPlot::pixelOf(MapPoint place) const {
  place = m_scene.clamped(place);
  return toPixels({place.x, place.x}, {place.y, place.y}).topLeft();
}

std::vector<RowMapPlot::Label> RowMapPlot::labels() const {
  constexpr size_t kMostLabels = 60;
  std::vector<Label> placed;
  const RowTablePtr& table = m_scene.selection.table;
  if (!m_scene.map || !table) return placed;
  const auto offer = [&](const QString& name, QPointF pixel, bool isBold, bool isCentred) {
    const QString text = name.size() > 28 ? name.left(27) + u'…' : name;
    QRectF rect({}, QFontMetrics(boldIf(font(), isBold)).size(0, text) + QSize(6, 0));
    isCentred ? rect.moveCenter(pixel) : rect.moveBottomLeft(pixel + QPointF(4, -2));
    rect.moveRight(std::min<double>(rect.right(), dataRect().right()));
    const auto overlaps = [&](const Label& other) { return other.rect.intersects(rect); };
    if (QRectF(dataRect()).contains(pixel) && QRectF(dataRect()).contains(rect) &&
        std::ranges::none_of(placed, overlaps))
      placed.push_back({rect, text, isBold});
  };
  const auto offerRows = [&](const std::vector<int64_t>& rows) {
    for (const int64_t row : rows) {
      const MapPoint place = m_scene.placeOf(row);
      if (placed.size() < kMostLabels && place.is_placed())
        offer(displayText(table->NameOf(row)), pixelOf(place), false, false);
    }
  };
  for (const MapPicture::Group& group : m_picture.groups) {
    if (group.isCompact && m_scene.coloring && group.number < m_scene.coloring->groups.size())
      offer(m_scene.coloring->groups[group.number].name, toPixel(group.middle), true, true);
  }
  offerRows(m_marks.current);
  // Row numbers alone would say nothing from afar.
  if (table->Find("label") != nullptr || m_picture.namedRows.size() <= kMostLabels)
    offerRows(m_picture.namedRows);
  return placed;
}

QStringList RowMapPlot::describe(QPointF point) const {
  constexpr qsizetype kMostLines = 8;
  const std::optional<int64_t> row = m_picture.rowNear(point);
  const RowTablePtr& table = m_scene.selection.table;
  QStringList lines;
  if (!row || !table) return lines;
  for (const RowColumn& column : table->columns) {
    const std::string text = table->TextOf(*row, column, Precision::kRounded);
    const bool givesColor = m_scene.coloring && m_scene.coloring->column == table->IndexOf(column);
    if (!text.empty() && (lines.size() < kMostLines || givesColor))
      lines << tr("%1: %2").arg(displayText(column.title), displayText(text).left(100));
  }
  return lines;
}

void RowMapPlot::drawData(QPainter& painter) const {
  if (!m_scene.map) {
    painter.setPen(palette().color(QPalette::PlaceholderText));
    painter.drawText(dataRect(), Qt::AlignCenter | Qt::TextWordWrap, m_text);
    return;
  }
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.drawImage(toPixels(m_picture.view[0], m_picture.view[1]), m_picture.image);
  painter.setRenderHint(QPainter::Antialiasing);
  drawArrows(painter);
  drawLabels(painter);
  QPolygonF outline;
  for (const QPointF& point : m_outline) outline << toPixel(point);
  QColor fill = palette().color(QPalette::Highlight);
  painter.setPen(QPen(fill, 1.5, Qt::DashLine));
  fill.setAlphaF(0.12F);
  painter.setBrush(fill);
  painter.drawPolygon(outline, Qt::WindingFill);
}

void RowMapPlot::drawArrows(QPainter& painter) const {
  const RowMap& map = *m_scene.map;
  const auto drawMove = [&](int64_t row) {
    if (map.places.front()[row].is_placed() && map.places.back()[row].is_placed())
      drawArrow(painter, {pixelOf(map.places.front()[row]), pixelOf(map.places.back()[row])});
  };
  QColor ink = palette().color(QPalette::Text);
  painter.setBrush(Qt::NoBrush);
  painter.setPen(QPen(ink, 1.8));
  for (const int64_t row : m_marks.current) {
    if (m_scene.placeOf(row).is_placed()) painter.drawEllipse(pixelOf(m_scene.placeOf(row)), 5, 5);
    drawMove(row);
  }
  for (const MapPicture::Group& group : m_picture.groups) {
    if (m_marks.hasGroupArrows)
      drawArrow(painter, {toPixel(group.meanMove.p1()), toPixel(group.meanMove.p2())});
  }
  ink.setAlphaF(m_marks.arrows.size() > 30 ? 0.22F : 0.7F);
  painter.setPen(QPen(ink, 1));
  std::ranges::for_each(m_marks.arrows, drawMove);
}

void RowMapPlot::drawLabels(QPainter& painter) const {
  QColor paper = palette().color(QPalette::Base);
  paper.setAlphaF(0.75F);
  painter.setBrush(paper);
  for (const Label& label : labels()) {
    painter.setPen(Qt::NoPen);
    painter.drawRoundedRect(label.rect, 3, 3);
    painter.setFont(boldIf(font(), label.isBold));
    painter.setPen(palette().color(QPalette::Text));
    painter.drawText(label.rect, Qt::AlignCenter, label.text);
  }
}

void RowMapPlot::activate(QPointF point) {
  if (const std::optional<int64_t> row = m_picture.rowNear(point)) Q_EMIT rowActivated(*row);
}

bool RowMapPlot::eventFilter(QObject* watched, QEvent* event) {
  const auto* mouse = dynamic_cast<QMouseEvent*>(event);
  return (mouse != nullptr && m_scene.map && handleMouse(*mouse)) ||
         Plot::eventFilter(watched, event);
}

bool RowMapPlot::handleMouse(const QMouseEvent& event) {
  const QPointF point = pointNear(event.position());
  const bool isLeft = event.button() == Qt::LeftButton;
  if (event.type() == QEvent::MouseButtonPress && isLeft) {
    m_pressedAt = event.pos();
    if (m_lasso->isChecked() || event.modifiers().testFlag(Qt::ShiftModifier)) m_outline = {point};
    return !m_outline.isEmpty();
  }
  if (event.type() == QEvent::MouseMove && !m_outline.isEmpty()) {
    m_outline << point;
    redrawSoon();
    return true;
  }
  if (event.type() != QEvent::MouseButtonRelease || !isLeft) return false;
  const QPolygonF outline = std::exchange(m_outline, {});
  if (outline.size() > 2) {
    Q_EMIT lassoed(
        [scene = m_scene, outline](const RowTable&) { return rowsInside(scene, outline); });
  } else if (const auto row = m_picture.rowNear(point);
             row && (event.pos() - m_pressedAt).manhattanLength() < 3) {
    Q_EMIT rowClicked(*row);
  }
  redrawSoon();
  return !outline.isEmpty();
}

}  // namespace ckptscope::ui
