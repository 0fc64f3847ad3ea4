#include "widgets/plots/layer_map/layer_map.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

constexpr int kMapMargin = 6;

// Too small for a gap, a pattern or a sign.
bool isSmall(const MapGeometry::Rect& cell) { return std::min(cell.width, cell.height) < 5; }

QRect inWidget(const MapGeometry::Rect& rect) {
  return QRectF(rect.x, rect.y, rect.width, rect.height)
      .toRect()
      .translated(kMapMargin, kMapMargin);
}

}  // namespace

LayerMap::LayerMap(QWidget* parent) : Figure(parent) {
  setMouseTracking(true);
  setAccessibleName(tr("Layer map"));
  recolor();
}

void LayerMap::setContents(Contents contents) {
  const bool hasNewLayout = contents.layout != m_contents.layout;
  m_contents = std::move(contents);
  m_scale = MapScale::Of(m_contents.scale, m_contents.values);
  if (hasNewLayout) layOut();
  recolor();
}

QRect LayerMap::rectOf(size_t weight) const { return inWidget(m_geometry.cells[weight]); }

QRect LayerMap::rectOfLabel(std::string_view text) const {
  const auto label = std::ranges::find(m_geometry.labels, text, &MapGeometry::Label::text);
  return label != m_geometry.labels.end() ? inWidget(label->rect) : QRect();
}

QColor LayerMap::colorAt(double place) const {
  // The lowest value on a log scale is not zero, so it must not look like the background.
  if (m_scale.kind == MapScale::Kind::kLog) place = std::lerp(0.15, 1.0, place);
  const QColor color =
      m_colors.value().colorOf(m_scale.kind == MapScale::Kind::kRatio ? (2 * place) - 1 : place);
  return mix(color, palette().color(QPalette::Text), 0.04);
}

void LayerMap::layOut() {
  m_hovered.reset();
  m_chosen.clear();
  const QFontMetrics metrics = fontMetrics();
  const auto widthOf = [&](std::string_view text) {
    return metrics.horizontalAdvance(displayText(text));
  };
  m_geometry = m_contents.layout
                   ? MapGeometry::Of(*m_contents.layout, width() - (2 * kMapMargin),
                                     m_room - (2 * kMapMargin), {metrics.height() + 1.0, widthOf})
                   : MapGeometry();
  setMinimumHeight(
      static_cast<int>(std::min<double>(m_geometry.height + kMapMargin, QWIDGETSIZE_MAX)));
}

void LayerMap::setRoom(int height) {
  const bool fitted = m_geometry.height <= std::max(m_room, height);
  if (std::exchange(m_room, height) != height && fitted) layOut();
  update();
}

void LayerMap::recolor() {
  const std::array<std::optional<double>, 2> ends = {
      m_scale.kind == MapScale::Kind::kRatio ? -1 : 0, 1};
  m_colors.emplace(ColorMap::Mode::Signed, ends, palette());
  update();
}

std::optional<size_t> LayerMap::weightAt(QPoint position) const {
  // A mark may be larger than its cell.
  for (const auto& [weight, severity] : m_contents.marks) {
    if ((rectOf(weight).center() - position).manhattanLength() <= fontMetrics().height() / 2)
      return weight;
  }
  for (size_t weight = 0; weight < m_geometry.cells.size(); ++weight) {
    if (rectOf(weight).contains(position)) return weight;
  }
  return std::nullopt;
}

std::vector<size_t> LayerMap::weightsIn(const QRect& area) const {
  using enum MapGeometry::Label::Kind;
  const auto within = [&](const std::vector<QRect>& areas) {
    std::vector<size_t> weights;
    for (size_t weight = 0; weight < m_geometry.cells.size() && !areas.empty(); ++weight) {
      const QRect cell = rectOf(weight);
      if (std::ranges::any_of(areas, [&](const QRect& each) { return each.intersects(cell); }))
        weights.push_back(weight);
    }
    return weights;
  };
  // A label stands for its cells. The rows of a stack come after its title and its columns.
  std::vector<QRect> ofLabels;
  std::vector<QRect> ofNames = {area};
  int bottom = 0;
  for (const MapGeometry::Label& label : std::views::reverse(m_geometry.labels)) {
    const QRect place = inWidget(label.rect);
    if (label.kind == kRow) bottom = std::max(bottom, place.bottom());
    const auto touched = place.intersects(area) ? std::optional(label.kind) : std::nullopt;
    if (touched == kRow) ofLabels.emplace_back(0, place.top() + 1, width(), place.height() - 2);
    if (touched == kTitle) ofLabels.emplace_back(QPoint(0, place.top()), QPoint(width(), bottom));
    if (touched == kWeight) ofNames.push_back(place.adjusted(-4, 2, -4, -2));
    if (label.kind == kTitle) bottom = 0;
    if (label.kind == kColumn && area.top() <= place.bottom() && area.bottom() >= place.top())
      ofNames.emplace_back(QPoint(area.left(), place.top()), QPoint(area.right(), bottom));
  }
  ofNames.erase(std::ranges::unique(ofNames).begin(), ofNames.end());
  const std::vector<size_t> touched = within(ofNames);
  return touched.empty() ? within(ofLabels) : touched;
}

void LayerMap::paintFigure(QPainter& painter) { paintPart(painter, rect()); }

void LayerMap::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  painter.fillRect(event->rect(), palette().base());
  paintPart(painter, event->rect());
  painter.setPen(QPen(palette().color(QPalette::Text), 1, Qt::DashLine));
  if (m_pressed) painter.drawRect(m_dragged);
  QColor veil = palette().color(QPalette::Text);
  veil.setAlphaF(0.3F);
  for (const size_t weight : m_chosen) {
    if (rectOf(weight).intersects(event->rect())) painter.fillRect(rectOf(weight), veil);
  }
  if (!m_hovered) return;
  painter.setPen(QPen(palette().color(QPalette::Text), 2));
  painter.drawRect(rectOf(*m_hovered).adjusted(0, 0, -1, -1));
}

void LayerMap::paintPart(QPainter& painter, const QRect& area) const {
  const Colors colors(palette());
  for (const MapGeometry::Label& label : m_geometry.labels) {
    if (inWidget(label.rect).intersects(area)) paintLabel(painter, label);
  }
  painter.setFont(font());
  paintSmallCells(painter, area, colors);
  for (size_t weight = 0; weight < m_geometry.cells.size(); ++weight) {
    if (!isSmall(m_geometry.cells[weight]) && rectOf(weight).intersects(area))
      paintCell(painter, weight, colors);
  }
  const int side = fontMetrics().height();
  for (const auto& [weight, severity] : m_contents.marks) {
    QRect disc(0, 0, side, side);
    disc.moveCenter(rectOf(weight).adjusted(0, 0, -1, -1).center());
    if (!disc.intersects(area)) continue;
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(palette().base());
    painter.drawEllipse(disc);
    iconOf(severity).paint(&painter, disc.adjusted(1, 1, -1, -1));
  }
  painter.setBrush(Qt::NoBrush);
}

void LayerMap::paintLabel(QPainter& painter, const MapGeometry::Label& label) const {
  using enum MapGeometry::Label::Kind;
  QFont face = font();
  face.setBold(label.kind == kTitle);
  painter.setFont(face);
  painter.setPen(
      palette().color(label.kind == kColumn ? QPalette::PlaceholderText : QPalette::Text));
  const QRect room = inWidget(label.rect);
  painter.drawText(
      room, Qt::AlignVCenter | (label.kind == kColumn ? Qt::AlignHCenter : Qt::AlignLeft),
      painter.fontMetrics().elidedText(displayText(label.text), Qt::ElideMiddle, room.width()));
}

// Tens of thousands may be in view, which is too many for a call to the painter each.
void LayerMap::paintSmallCells(QPainter& painter, const QRect& area, const Colors& colors) const {
  constexpr int kLevels = 128;
  if (std::ranges::none_of(m_geometry.cells, isSmall)) return;
  std::array<QRgb, kLevels + 1> ramp{};
  for (int level = 0; level <= kLevels; ++level)
    ramp.at(level) = colorAt(1.0 * level / kLevels).rgb();
  const QRgb empty = palette().color(QPalette::AlternateBase).rgb();
  const auto colorOf = [&](std::optional<double> value) {
    if (!value) return colors.rule.rgb();
    if (!std::isfinite(*value)) return colors.nan.rgb();
    return m_scale.IsEmptyCell(*value) ? empty : ramp.at(qRound(m_scale.PlaceOf(*value) * kLevels));
  };
  QImage image(area.size(), QImage::Format_ARGB32_Premultiplied);
  if (image.isNull()) return;
  image.fill(Qt::transparent);
  for (size_t weight = 0; weight < m_geometry.cells.size(); ++weight) {
    const QRect cell = (rectOf(weight) & area).translated(-area.topLeft());
    if (cell.isEmpty() || !isSmall(m_geometry.cells[weight])) continue;
    const QRgb color = m_contents.lookOf ? m_contents.lookOf(weight, colors).color.rgb()
                                         : colorOf(m_contents.values[weight]);
    for (int y = cell.top(); y <= cell.bottom(); ++y)
      std::fill_n(reinterpret_cast<QRgb*>(image.scanLine(y)) + cell.left(), cell.width(), color);
  }
  painter.drawImage(area.topLeft(), image);
}

void LayerMap::paintCell(QPainter& painter, size_t weight, const Colors& colors) const {
  const QRect cell = rectOf(weight).adjusted(0, 0, -1, -1);
  const auto write = [&](const QString& sign, const QColor& color) {
    painter.setPen(color);
    if (std::min(cell.width(), cell.height()) >= fontMetrics().ascent() &&
        !m_contents.marks.contains(weight))
      painter.drawText(cell, Qt::AlignCenter, sign);
  };
  if (m_contents.lookOf) {
    const Look look = m_contents.lookOf(weight, colors);
    painter.fillRect(cell, look.color);
    if (!look.sign.isEmpty()) write(look.sign, inkOn(look.color));
    return;
  }
  const std::optional<double> value = m_contents.values[weight];
  if (!value) {
    painter.fillRect(cell, palette().alternateBase());
    painter.fillRect(cell, QBrush(mix(colors.rule, colors.absent, 0.4), Qt::BDiagPattern));
  } else if (!std::isfinite(*value)) {
    painter.fillRect(cell, mix(colors.nan, palette().color(QPalette::Base), 0.55));
    write(u"✕"_s, palette().color(QPalette::Text));
  } else if (m_scale.IsEmptyCell(*value)) {
    painter.fillRect(cell, palette().alternateBase());
    write(u"0"_s, colors.quiet);
  } else {
    painter.fillRect(cell, colorAt(m_scale.PlaceOf(*value)));
  }
}

void LayerMap::resizeEvent(QResizeEvent* event) {
  if (event->size().width() != event->oldSize().width()) layOut();
}

void LayerMap::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) recolor();
  Figure::changeEvent(event);
}

void LayerMap::mousePressEvent(QMouseEvent* event) {
  if (!m_selectsAreas || event->button() != Qt::LeftButton) {
    Figure::mousePressEvent(event);
    return;
  }
  m_pressed = event->pos();
  m_dragged = QRect(event->pos(), QSize(1, 1));
}

void LayerMap::mouseMoveEvent(QMouseEvent* event) {
  if (m_selectsAreas) {
    m_dragged = QRect::span(m_pressed.value_or(event->pos()), event->pos());
    m_chosen = weightsIn(m_dragged);
  }
  m_hovered = weightAt(event->pos());
  QStringList lines;
  if (m_hovered)
    lines << displayName(m_contents.layout->weights[*m_hovered].path)
          << m_contents.describe(*m_hovered);
  QToolTip::showText(event->globalPosition().toPoint(), toolTipOf(lines), this);
  setCursor(m_hovered || !m_chosen.empty() ? Qt::PointingHandCursor : Qt::ArrowCursor);
  update();
}

void LayerMap::mouseReleaseEvent(QMouseEvent* event) {
  if (const std::optional<QPoint> start = std::exchange(m_pressed, std::nullopt)) {
    m_chosen.clear();
    update();
    if (const std::vector<size_t> weights = weightsIn(QRect::span(*start, event->pos()));
        !weights.empty())
      Q_EMIT weightsChosen(weights);
    return;
  }
  const std::optional<size_t> weight = weightAt(event->pos());
  if (event->button() == Qt::LeftButton && weight) Q_EMIT weightClicked(*weight);
}

void LayerMap::leaveEvent(QEvent* /*event*/) {
  m_chosen.clear();
  m_hovered.reset();
  update();
}

}  // namespace ckptscope::ui
