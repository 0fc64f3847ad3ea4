#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <QImage>

#include "widgets/plots/parts/color_map.h"
#include "widgets/plots/plot.h"

namespace ckptscope::ui {

// A grid of coloured cells that fills the limits of two given axes. NaN cells are also marked with
// a cross.
class CellPlot : public Plot {
  Q_OBJECT

 public:
  struct Grid {
    int columns = 0;
    std::vector<std::optional<double>> cells;  // Row-major; nullopt cells are blank.
    Axis horizontal;
    Axis vertical;
    ColorMap::Mode mode = ColorMap::Mode::Magnitude;
    QString colorLabel;
    bool hasDiagonal = false;
    std::function<QStringList(int row, int column)> describe;

    int rows() const { return columns > 0 ? static_cast<int>(cells.size()) / columns : 0; }
  };

  using Plot::Plot;

  void setGrid(Grid grid);
  const Grid& grid() const { return m_grid; }

  QStringList describe(QPointF point) const override;

 Q_SIGNALS:
  void cellActivated(int row, int column);

 protected:
  void drawData(QPainter& painter) const override;
  void activate(QPointF point) override;
  void recolor() override;

 private:
  std::optional<QPoint> cellAt(QPointF point) const;

  Grid m_grid;
  std::optional<ColorMap> m_colors;
  QImage m_image;  // A pixel for each cell.
};

}  // namespace ckptscope::ui
