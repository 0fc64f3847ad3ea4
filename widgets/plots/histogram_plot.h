#pragma once

#include "core/analysis/plots/histogram.h"
#include "widgets/plots/plot.h"

namespace ckptscope::ui {

class HistogramPlot : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  // False if the values are beyond what an axis can show.
  static bool canShow(const Histogram& histogram);

  // Sets the histogram of all values, which also sets the zoom limits.
  void setWhole(Histogram histogram, const QString& valueLabel);
  // Sets finer bins for the visible range; nullopt removes them.
  void setDetail(std::optional<Histogram> histogram);
  void setLogCounts(bool logCounts);

  const Histogram& histogram() const { return m_detail && isZoomed() ? *m_detail : m_whole; }
  QStringList describe(QPointF point) const override;

 protected:
  void drawData(QPainter& painter) const override;

 private:
  void fitCounts();
  double heightOf(int64_t count) const;

  Histogram m_whole;
  std::optional<Histogram> m_detail;
  bool m_logCounts = false;
};

}  // namespace ckptscope::ui
