#pragma once

#include <vector>

#include "widgets/plots/plot.h"

namespace ckptscope::ui {

// A horizontal bar chart with a name for each bar.
class BarsPlot : public Plot {
  Q_OBJECT

 public:
  struct Bar {
    QString name;
    double length = 0;
    QString note;              // Drawn at the end of the bar.
    bool isNonFinite = false;  // If true, the bar has full length.
  };

  using Plot::Plot;

  void setBars(std::vector<Bar> bars, const QString& label);
  const std::vector<Bar>& bars() const { return m_bars; }

  QStringList describe(QPointF point) const override;

 Q_SIGNALS:
  void barActivated(size_t bar);

 protected:
  void drawData(QPainter& painter) const override;
  void activate(QPointF point) override;

 private:
  Extent barsIn(Interval span) const { return indicesIn(span, {0, std::ssize(m_bars)}); }

  std::vector<Bar> m_bars;
};

}  // namespace ckptscope::ui
