#pragma once

#include <QImage>
#include <QPolygonF>

#include "core/embeddings/row_map.h"
#include "widgets/embeddings/row_coloring.h"
#include "widgets/embeddings/row_selection.h"

namespace ckptscope::ui {

// All that a picture of the map depends on, but for the view. Only `map` must be set.
struct MapScene {
  RowMapPtr map;
  RowSelection selection;
  RowColoringPtr coloring;
  float towardsB = 0;

  // A row that is very far out is drawn at the edge.
  MapPoint placeOf(int64_t row) const { return clamped(map->PlaceOf(row, towardsB)); }
  MapPoint clamped(MapPoint place) const;
  int64_t rowCount() const { return std::ssize(map->places.front()); }
};

// The rows in a part of the map, drawn off the GUI thread: as density if they are many, and else as
// dots.
struct MapPicture {
  // A group of the colouring, in data coordinates.
  struct Group {
    size_t number = 0;
    QPointF middle;
    bool isCompact = false;  // Whether a name in its middle would mean anything.
    QLineF meanMove;
  };

  std::array<Interval, 2> view;
  QImage image;
  int64_t rowsInView = 0;
  std::vector<int64_t> namedRows;  // The rows to label, if few enough are in view.
  std::vector<Group> groups;
  QSize size;
  std::vector<int64_t> rowAtPixel;  // One of the rows there, or -1.

  static MapPicture of(const MapScene& scene, const std::array<Interval, 2>& view, QSize size,
                       const QPalette& palette);
  // The row nearest to a point, within a few pixels.
  std::optional<int64_t> rowNear(QPointF point) const;
  QPointF pixelOf(QPointF point) const;
};

// The rows inside an outline, which is in data coordinates.
RowMask rowsInside(const MapScene& scene, const QPolygonF& outline);

}  // namespace ckptscope::ui
