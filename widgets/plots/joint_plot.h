#pragma once

#include <map>

#include "widgets/plots/scatter_plot.h"

namespace ckptscope::ui {

// The rows of A as dots and those of B as rings. The projection has each row's two points together.
class JointPlot : public ScatterPlot {
  Q_OBJECT

 public:
  using ScatterPlot::ScatterPlot;

  // Joins the two points of these rows, by their numbers in A, and names them.
  void setArrows(std::map<int64_t, QString> arrows);
  const std::map<int64_t, QString>& arrows() const { return m_arrows; }

  QStringList describe(QPointF point) const override;

 protected:
  void drawData(QPainter& painter) const override;

 private:
  std::map<int64_t, QString> m_arrows;
};

}  // namespace ckptscope::ui
