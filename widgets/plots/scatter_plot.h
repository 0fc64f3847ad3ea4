#pragma once

#include <memory>

#include "core/analysis/plots/projection.h"
#include "widgets/plots/plot.h"

namespace ckptscope::ui {

// Draws rows as points, with as many labels as fit.
class ScatterPlot : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  // `labels` may be null.
  void setProjection(Projection projection, std::shared_ptr<const Labels> labels);
  const Projection& projection() const { return m_projection; }

  QStringList describe(QPointF point) const override;

 Q_SIGNALS:
  void idActivated(const std::string& id);

 protected:
  void drawData(QPainter& painter) const override;
  void activate(QPointF point) override;

 private:
  const Projection::Point* pointNear(QPointF point) const;
  QString labelOf(const Projection::Point& point) const;

  Projection m_projection;
  std::shared_ptr<const Labels> m_labels;
};

}  // namespace ckptscope::ui
