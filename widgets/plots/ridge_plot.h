#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/analysis/statistics/distribution.h"
#include "widgets/plots/plot.h"

namespace ckptscope::ui {

// Draws a distribution for each save, one below the other. A second run is drawn with dashed lines.
class RidgePlot : public Plot {
  Q_OBJECT

 public:
  struct Ridge {
    QString name;
    std::array<std::optional<Sketch>, 2> sketches;
    int64_t nonFinite = 0;
  };

  using Plot::Plot;

  void setRidges(std::vector<Ridge> ridges);
  const std::vector<Ridge>& ridges() const { return m_ridges; }

  QStringList describe(QPointF point) const override;

 Q_SIGNALS:
  void ridgeActivated(size_t ridge);

 protected:
  void drawData(QPainter& painter) const override;
  void activate(QPointF point) override;

 private:
  Extent ridgesIn(Interval span) const { return indicesIn(span, {0, std::ssize(m_ridges)}); }
  QPolygonF outlineOf(const Sketch& sketch, int64_t row) const;

  std::vector<Ridge> m_ridges;
};

}  // namespace ckptscope::ui
