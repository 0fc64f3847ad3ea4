#pragma once

#include <QImage>

#include "core/analysis/plots/heat_map.h"
#include "core/tensor/dtype.h"
#include "widgets/plots/parts/color_map.h"
#include "widgets/plots/plot.h"

namespace ckptscope::ui {

class HeatMapPlot : public Plot {
  Q_OBJECT

 public:
  using Plot::Plot;

  // Sets the map of the whole matrix, which is also shown while a zoomed map is being computed.
  void setWhole(HeatMap map, const Shape& shape, DType dtype);
  void setDetail(std::optional<HeatMap> map);
  void setMode(ColorMap::Mode mode);

  const HeatMap& map() const { return m_detail && isZoomed() ? *m_detail : m_whole; }
  MatrixWindow windowInView() const;
  // The largest grid (columns by rows) whose cells are all visible in a pane of this size.
  QSize cellCapacity(QSize pane) const;

  QStringList describe(QPointF point) const override;

 Q_SIGNALS:
  void elementActivated(const ckptscope::Index& index);

 protected:
  void drawData(QPainter& painter) const override;
  void activate(QPointF point) override;
  void recolor() override;

 private:
  void drawMap(QPainter& painter, const HeatMap& map, const QImage& image) const;
  void drawValues(QPainter& painter) const;

  Shape m_shape;
  DType m_dtype = DType::kInvalid;
  ColorMap::Mode m_mode = ColorMap::Mode::Signed;
  HeatMap m_whole;
  std::optional<HeatMap> m_detail;
  QImage m_wholeImage;
  QImage m_detailImage;
};

}  // namespace ckptscope::ui
