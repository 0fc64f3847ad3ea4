#pragma once

#include <map>

#include "widgets/plots/scatter_plot.h"

namespace ckptscope::ui {

// Draws the rows of A as dots and the rows of B as rings. In the projection, each point of A is
// followed by the matching point of B.
class JointPlot : public ScatterPlot {
  Q_OBJECT

 public:
  using ScatterPlot::ScatterPlot;

  // Draws a labelled arrow from A to B for each of these rows. The keys are row numbers in A.
  void setArrows(std::map<int64_t, QString> arrows);
  const std::map<int64_t, QString>& arrows() const { return m_arrows; }

  QStringList describe(QPointF point) const override;

 protected:
  void drawData(QPainter& painter) const override;

 private:
  std::map<int64_t, QString> m_arrows;
};

}  // namespace ckptscope::ui
