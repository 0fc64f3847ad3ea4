#pragma once

#include "core/analysis/plots/kernel_tiles.h"
#include "widgets/plots/figure.h"

namespace ckptscope::ui {

// Draws convolution filters as tiles. With three input channels a filter is one tile in colour.
// With more, filters run across and input channels down.
class KernelPlot : public Figure {
  Q_OBJECT

 public:
  explicit KernelPlot(QWidget* parent = nullptr);

  void setTiles(KernelTiles tiles);
  int tileCount() const;
  QImage imageOf(int tile) const;

 protected:
  void paintFigure(QPainter& painter) override;
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;

 private:
  QRect rectOf(int tile) const;

  KernelTiles m_tiles;
};

}  // namespace ckptscope::ui
