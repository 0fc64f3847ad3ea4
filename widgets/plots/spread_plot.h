#pragma once

#include <functional>

#include "core/analysis/statistics/statistics.h"
#include "widgets/plots/plot.h"

namespace ckptscope::ui {

// Draws a box plot for each tensor in a list, on a shared axis, one screenful at a time.
class SpreadPlot : public Plot {
  Q_OBJECT

 public:
  // Rows are requested as they are drawn, since there may be very many.
  struct Source {
    int count = 0;
    std::function<QString(int)> name;
    std::function<const absl::StatusOr<Statistics>*(int)> statistics;  // Null while unknown.
  };

  using Plot::Plot;

  void setSource(Source source);
  void setFirstRow(int row);
  // Call this when new statistics have arrived.
  void refresh();

  int rowCapacity() const;
  Extent rowsInView() const;
  QStringList describe(QPointF point) const override;

 Q_SIGNALS:
  void rowActivated(int row);
  void capacityChanged();

 protected:
  void drawData(QPainter& painter) const override;
  void activate(QPointF point) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  const Figures* figuresOf(int row) const;
  Axis valueAxis();
  Axis rowAxis() const;
  double placeOf(double value) const;
  void drawRow(QPainter& painter, int row) const;

  Source m_source;
  int m_firstRow = 0;
  // When the rows differ greatly in scale, the axis is linear up to about this value and
  // logarithmic beyond it. Zero means a linear axis.
  double m_linearUpTo = 0;
};

}  // namespace ckptscope::ui
