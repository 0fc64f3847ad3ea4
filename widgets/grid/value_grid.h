#pragma once

#include <optional>

#include <QAbstractScrollArea>

#include "core/tensor/plane.h"
#include "widgets/grid/long_scroller.h"

namespace ckptscope::ui {

// A spreadsheet view of a plane of any size. QTableView stops at 2^31 rows and stores data for each
// row. This grid shows the part that it was given, and signals when it needs another part.
class ValueGrid : public QAbstractScrollArea {
  Q_OBJECT

 public:
  struct Cell {
    int64_t row = 0;
    int64_t column = 0;
  };

  explicit ValueGrid(QWidget* parent = nullptr);

  // Keeps the current cell, clamped to the new plane.
  void setPlane(const Plane& plane, DType dtype);
  void setPart(PlanePart part);

  const Plane& plane() const { return m_plane; }
  Extent visibleRows() const { return m_rows.visible(); }
  Extent visibleColumns() const { return m_columns.visible(); }
  bool hasVisiblePart() const;

  Cell current() const { return m_current; }
  void setCurrent(Cell cell, bool extendsSelection = false);
  // Copies the current cell and the scroll position from a grid with the same plane.
  void follow(const ValueGrid& other);
  Extent selectedRows() const;
  Extent selectedColumns() const;

  // Returns nullopt if the cell has not been read yet.
  std::optional<QString> textOf(Cell cell, Precision precision) const;
  QRect rectOf(Cell cell) const;

 Q_SIGNALS:
  void scrolled();
  void currentChanged();
  void copyRequested();
  // Emitted on Enter, F2 or a double click, or when the user starts typing a number. `typed` holds
  // any typed text.
  void editRequested(const QString& typed);

 protected:
  bool event(QEvent* event) override;
  bool viewportEvent(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

 private:
  void layOut();
  Cell cellAt(QPoint position) const;
  std::optional<Cell> targetOf(const QKeyEvent& event) const;
  void paintCell(QPainter& painter, Cell cell) const;
  void paintHeaders(QPainter& painter) const;

  Plane m_plane;
  DType m_dtype = DType::kInvalid;
  std::optional<PlanePart> m_part;
  LongScroller m_rows;
  LongScroller m_columns;
  Cell m_current;
  Cell m_anchor;
  QSize m_cellSize{1, 1};
  int m_headerWidth = 0;
  QPoint m_wheelRest;
};

}  // namespace ckptscope::ui
