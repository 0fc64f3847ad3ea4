#include "widgets/embeddings/map_picture.h"

#include <cmath>

#include <QPainter>

#include "widgets/common/theme.h"

namespace ckptscope::ui {
namespace {

constexpr int kPictureScale = 2;  // Sharp on any screen, and in an exported image.
constexpr size_t kMostDots = 4000;

// Draws either the selected rows or the others.
class RowLayer {
 public:
  RowLayer(const MapScene& scene, bool isSelected, MapPicture& picture, const QPalette& palette)
      : m_scene(scene), m_isSelected(isSelected), m_picture(picture) {
    m_colors.fill(Colors(palette).data.rgb());
    if (scene.coloring) m_colors = scene.coloring->colorsIn(palette);
    forEachInView([&](int64_t row, QPointF pixel) {
      if (++m_count <= kMostDots) m_first.push_back(row);
      picture.rowAtPixel[(static_cast<int64_t>(pixel.y()) * picture.size.width()) +
                         static_cast<int64_t>(pixel.x())] = row;
    });
  }

  size_t count() const { return m_count; }
  const std::vector<int64_t>& firstRows() const { return m_first; }

  void paint(QPainter& painter) const {
    m_count <= kMostDots ? paintDots(painter) : painter.drawImage(0, 0, density());
  }

 private:
  void forEachInView(const auto& visit) const {
    const double width = m_picture.size.width();
    const double height = m_picture.size.height();
    for (int64_t row = 0; row < m_scene.rowCount(); ++row) {
      if (IsChosen(*m_scene.selection.mask, row) != m_isSelected) continue;
      const MapPoint place = m_scene.placeOf(row);
      const QPointF pixel = m_picture.pixelOf({place.x, place.y});
      if (pixel.x() >= 0 && pixel.x() < width && pixel.y() >= 0 && pixel.y() < height)
        visit(row, pixel);
    }
  }

  QRgb colorOf(int64_t row) const {
    return m_colors.at(m_scene.coloring ? m_scene.coloring->shades[row] : 0);
  }

  void paintDots(QPainter& painter) const {
    const double radius = kPictureScale * (m_count < 500 ? 3 : 2);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    for (const int64_t row : m_first) {
      const MapPoint place = m_scene.placeOf(row);
      QColor color = colorOf(row);
      color.setAlphaF(0.8F);
      painter.setBrush(color);
      painter.drawEllipse(kPictureScale * m_picture.pixelOf({place.x, place.y}), radius, radius);
    }
  }

  // Each pixel has the mean colour of its rows, and is more opaque the more they are.
  QImage density() const {
    struct Sum {
      float red = 0;
      float green = 0;
      float blue = 0;
      float rows = 0;
    };
    QImage image(kPictureScale * m_picture.size, QImage::Format_ARGB32_Premultiplied);
    const int64_t width = image.width();
    const int side = std::clamp(static_cast<int>(1200 / std::sqrt(m_count)), 2, 5);
    std::vector<Sum> sums(width * image.height());
    forEachInView([&](int64_t row, QPointF pixel) {
      const QRgb color = colorOf(row);
      const QPoint corner = (kPictureScale * pixel).toPoint() - QPoint(side / 2, side / 2);
      const QRect spot = QRect(corner, QSize(side, side)) & image.rect();
      for (int y = spot.top(); y <= spot.bottom(); ++y) {
        for (Sum& sum : std::span(sums).subspan((y * width) + spot.left(), spot.width())) {
          sum = {sum.red + static_cast<float>(qRed(color)),
                 sum.green + static_cast<float>(qGreen(color)),
                 sum.blue + static_cast<float>(qBlue(color)), sum.rows + 1};
        }
      }
    });
    const auto covered = std::ranges::count_if(sums, [](const Sum& sum) { return sum.rows > 0; });
    const float typical = static_cast<float>(m_count * side * side) / static_cast<float>(covered);
    std::ranges::transform(sums, reinterpret_cast<QRgb*>(image.bits()), [&](const Sum& sum) {
      if (sum.rows == 0) return QRgb{0};
      const float opacity = 0.3F + (0.7F * sum.rows / (sum.rows + (typical / 2)));
      const auto part = [&](float total) { return static_cast<int>(total / sum.rows * opacity); };
      return qRgba(part(sum.red), part(sum.green), part(sum.blue), static_cast<int>(255 * opacity));
    });
    return image;
  }

  const MapScene& m_scene;
  bool m_isSelected;
  MapPicture& m_picture;
  std::array<QRgb, RowColoring::kShades> m_colors{};
  size_t m_count = 0;
  std::vector<int64_t> m_first;
};

MapPicture::Group describeGroup(const MapScene& scene, size_t number,
                                std::span<const int64_t> rows) {
  MapPicture::Group group{.number = number, .isCompact = true};
  for (size_t axis = 0; axis < 2; ++axis) {
    std::vector<float> places;
    for (const int64_t row : rows)
      places.push_back(axis == 0 ? scene.placeOf(row).x : scene.placeOf(row).y);
    std::ranges::sort(places);
    (axis == 0 ? group.middle.rx() : group.middle.ry()) = places[places.size() / 2];
    const Interval all = scene.map->bounds.at(axis);
    const float spread = places[places.size() * 3 / 4] - places[places.size() / 4];
    group.isCompact = group.isCompact && spread < (all.high - all.low) / 5;
  }
  // Most rows of a large table hardly move, and would shrink a plain mean to nothing.
  std::array<QPointF, 2> sums;
  double total = 0;
  for (const int64_t row : rows) {
    const MapPoint a = scene.clamped(scene.map->PlaceOf(row, 0));
    const MapPoint b = scene.clamped(scene.map->PlaceOf(row, 1));
    const double weight = std::pow(std::hypot(b.x - a.x, b.y - a.y), 2);
    sums[0] += weight * QPointF(a.x, a.y);
    sums[1] += weight * QPointF(b.x, b.y);
    total += weight;
  }
  if (total > 0) group.meanMove = {sums[0] / total, sums[1] / total};
  return group;
}

std::vector<MapPicture::Group> describeGroups(const MapScene& scene) {
  constexpr size_t kRowsOfEach = 5000;
  if (!scene.coloring || scene.coloring->groups.empty()) return {};
  const RowColoring& coloring = *scene.coloring;
  std::vector<std::vector<int64_t>> members(coloring.groups.size());
  std::vector<size_t> seen(members.size());
  for (int64_t row = 0; row < scene.rowCount(); ++row) {
    if (coloring.shades[row] == RowColoring::kNoValue || !scene.placeOf(row).is_placed()) continue;
    const size_t group = coloring.shades[row] - 1;
    if (seen[group]++ % (1 + (coloring.groups[group].rows / kRowsOfEach)) == 0)
      members[group].push_back(row);
  }
  std::vector<MapPicture::Group> groups;
  for (size_t group = 0; group < members.size(); ++group) {
    if (!members[group].empty()) groups.push_back(describeGroup(scene, group, members[group]));
  }
  return groups;
}

}  // namespace

MapPoint MapScene::clamped(MapPoint place) const {
  const auto inside = [](float number, Interval range) {
    return std::clamp(number, static_cast<float>(range.low), static_cast<float>(range.high));
  };
  return {inside(place.x, map->bounds[0]), inside(place.y, map->bounds[1])};
}

MapPicture MapPicture::of(const MapScene& scene, const std::array<Interval, 2>& view, QSize size,
                          const QPalette& palette) {
  constexpr size_t kMostNamed = 1500;
  MapPicture picture{.view = view, .groups = describeGroups(scene), .size = size};
  picture.rowAtPixel.assign(int64_t{size.width()} * size.height(), -1);
  QImage image(kPictureScale * size, QImage::Format_ARGB32_Premultiplied);
  image.fill(Qt::transparent);
  QPainter painter(&image);
  for (const bool isSelected : {false, true}) {
    if (!isSelected && scene.selection.isAll()) continue;
    const RowLayer layer(scene, isSelected, picture, palette);
    painter.setOpacity(isSelected ? 1 : 0.18);
    layer.paint(painter);
    picture.rowsInView += static_cast<int64_t>(layer.count());
    if (isSelected && layer.count() <= kMostNamed) picture.namedRows = layer.firstRows();
  }
  painter.end();
  picture.image = std::move(image);
  return picture;
}

QPointF MapPicture::pixelOf(QPointF point) const {
  return {(point.x() - view[0].low) * size.width() / (view[0].high - view[0].low),
          (view[1].high - point.y()) * size.height() / (view[1].high - view[1].low)};
}

std::optional<int64_t> MapPicture::rowNear(QPointF point) const {
  constexpr int kReach = 8;
  const QPointF pixel = pixelOf(point);
  if (!QRectF({}, size).contains(pixel)) return std::nullopt;
  const QPoint centre(static_cast<int>(pixel.x()), static_cast<int>(pixel.y()));
  const QRect area =
      QRect(centre, centre).adjusted(-kReach, -kReach, kReach, kReach) & QRect({}, size);
  std::optional<int64_t> nearest;
  int least = INT_MAX;
  for (int y = area.top(); y <= area.bottom(); ++y) {
    for (int x = area.left(); x <= area.right(); ++x) {
      const int64_t row = rowAtPixel[(int64_t{y} * size.width()) + x];
      const int distance = (QPoint(x, y) - centre).manhattanLength();
      if (row >= 0 && distance < least) std::tie(nearest, least) = std::pair(row, distance);
    }
  }
  return nearest;
}

RowMask rowsInside(const MapScene& scene, const QPolygonF& outline) {
  // Looking a row up in a filled image is much faster than testing it against every edge.
  constexpr int kSide = 2048;
  const QRectF box = outline.boundingRect();
  RowMask mask(scene.rowCount());
  if (box.isEmpty()) return mask;
  const auto toStencil = [&](QPointF point) {
    return QPointF((point.x() - box.left()) / box.width(), (point.y() - box.top()) / box.height()) *
           kSide;
  };
  QPolygonF scaled;
  std::ranges::transform(outline, std::back_inserter(scaled), toStencil);
  QImage stencil(kSide, kSide, QImage::Format_Alpha8);
  stencil.fill(0);
  QPainter painter(&stencil);
  painter.setBrush(Qt::black);
  painter.drawPolygon(scaled, Qt::WindingFill);
  painter.end();
  for (int64_t row = 0; row < scene.rowCount(); ++row) {
    const MapPoint place = scene.placeOf(row);
    const QPointF spot = toStencil({place.x, place.y});
    mask[row] = spot.x() >= 0 && spot.x() < kSide && spot.y() >= 0 && spot.y() < kSide &&
                stencil.constScanLine(static_cast<int>(spot.y()))[static_cast<int>(spot.x())] != 0;
  }
  return mask;
}

}  // namespace ckptscope::ui
