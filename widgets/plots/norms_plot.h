#pragma once

#include "core/analysis/plots/norms.h"
#include "widgets/plots/plot.h"

namespace ckptscope::ui {

// Draws a bar for each row or column. A bar that covers several is solid up to their smallest norm
// and pale up to their largest.
class NormsPlot : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  void setWhole(Norms norms);
  void setDetail(std::optional<Norms> norms);

  const Norms& norms() const { return m_detail && isZoomed() ? *m_detail : m_whole; }
  Extent linesInView() const { return indicesIn(view(Qt::Horizontal), m_whole.lines.whole()); }

  QStringList describe(QPointF point) const override;

 protected:
  void drawData(QPainter& painter) const override;

 private:
  void fitNorms();

  Norms m_whole;
  std::optional<Norms> m_detail;
};

}  // namespace ckptscope::ui
