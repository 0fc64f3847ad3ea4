#pragma once

#include <array>
#include <optional>

#include <QBrush>
#include <QTimer>

#include "widgets/plots/figure.h"
#include "widgets/plots/parts/axis.h"

class QCPAxis;
class QCPColorScale;
class QCustomPlot;

namespace ckptscope::ui {

// Two axes in the theme's colours, with zoom by wheel and keys, panning and tooltips. A subclass
// draws the data, and does not need to know about QCustomPlot.
class Plot : public Figure {
  Q_OBJECT

 public:
  explicit Plot(QWidget* parent = nullptr);

  Interval view(Qt::Orientation orientation) const;
  bool isZoomed() const;

  // The actions that get a button above the plot.
  QList<QAction*> toolActions() const { return {m_resetZoom, fillAction(), exportAction()}; }

  // These two are in widget coordinates. dataRect() is the area between the axes.
  QRect dataRect() const;
  QPointF toPixel(QPointF point) const;

  // Returns the tooltip lines for a point in data coordinates.
  virtual QStringList describe(QPointF point) const = 0;

 Q_SIGNALS:
  // Emitted when zooming, panning or resizing pauses.
  void viewChanged();

 protected:
  virtual void drawData(QPainter& painter) const = 0;
  virtual void activate(QPointF /*point*/) {}
  // Called when the theme changes, before drawing.
  virtual void recolor() {}

  void setAxis(Qt::Orientation orientation, const Axis& axis);
  void setColorScale(const Axis& axis, const QGradientStops& colors);
  QRectF toPixels(Interval x, Interval y) const;
  // The data coordinates of a pixel, if it lies between the axes.
  std::optional<QPointF> pointAt(QPointF pixel) const;
  // The same for the nearest pixel that does.
  QPointF pointNear(QPointF pixel) const;
  void redraw();
  // Many calls lead to one redraw.
  void redrawSoon();

  void paintFigure(QPainter& painter) override;
  void changeEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  QCPAxis* qcpAxis(Qt::Orientation orientation) const;
  Axis& axisOf(Qt::Orientation orientation) { return m_axes[orientation == Qt::Vertical ? 1 : 0]; }

  Qt::Orientations axesToZoom(bool in);
  void keepWithinLimits(Qt::Orientation orientation, Interval before);
  void zoomAndPan(double factor, QPointF shift);
  void resetZoom();
  void applyPalette();

  QCustomPlot* m_canvas;
  QCPColorScale* m_colorScale = nullptr;
  std::array<Axis, 2> m_axes;
  QAction* m_resetZoom;
  QTimer m_settle;
};

}  // namespace ckptscope::ui
