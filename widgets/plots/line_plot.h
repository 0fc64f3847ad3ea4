#pragma once

#include <vector>

#include "widgets/plots/plot.h"

namespace ckptscope::ui {

// Plots a few named series, which differ in line style as well as colour.
class LinePlot : public Plot {
  Q_OBJECT

 public:
  struct Series {
    QString name;
    std::vector<QPointF> points;  // Sorted by x. A NaN y is marked as not finite.
    double binWidth = 0;          // If not zero, each point is a bin of a histogram.
  };

  // A labelled vertical line.
  struct Marker {
    double x = 0;
    QString label;
    bool isAlarm = false;
  };

  using Plot::Plot;

  // Fits the axes to the points. The vertical axis includes zero.
  void setSeries(std::vector<Series> series, Axis horizontal, const QString& verticalLabel,
                 Ticks verticalTicks = Ticks::numbers());
  const std::vector<Series>& series() const { return m_series; }

  void setMarkers(std::vector<Marker> markers);
  const std::vector<Marker>& markers() const { return m_markers; }
  // Beside the marker's line and, if possible, clear of the curves. Null if every place is taken.
  QRectF roomForLabel(const Marker& marker, const std::vector<QRectF>& taken) const;
  QStringList describe(QPointF point) const override;

 protected:
  void drawData(QPainter& painter) const override;

 private:
  QPen penOf(size_t series) const;
  void drawBins(QPainter& painter, const Series& series) const;
  void drawLine(QPainter& painter, const Series& series) const;
  void drawLegend(QPainter& painter) const;
  void drawMarkers(QPainter& painter) const;
  bool isCrossedByCurve(const QRectF& room) const;

  std::vector<Series> m_series;
  std::vector<Marker> m_markers;
  Axis m_horizontal;
  std::function<QString(double)> m_heightText;  // Set if the heights stand for counts.
};

}  // namespace ckptscope::ui
