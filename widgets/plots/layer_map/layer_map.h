#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/analysis/layer_map/layer_layout.h"
#include "core/analysis/layer_map/map_geometry.h"
#include "core/analysis/layer_map/map_scale.h"
#include "core/findings/findings.h"
#include "widgets/plots/figure.h"
#include "widgets/plots/parts/color_map.h"

namespace ckptscope::ui {

// Draws a whole model as a grid of its weights. It is as tall as its width requires.
class LayerMap : public Figure {
  Q_OBJECT

 public:
  // For a map of states rather than of values.
  struct Look {
    QColor color;
    QString sign;
  };

  struct Contents {
    std::shared_ptr<const LayerLayout> layout;
    std::vector<std::optional<double>> values;  // One for each weight.
    MapScale::Kind scale = MapScale::Kind::kLog;
    std::map<size_t, Severity> marks;
    // The tooltip's lines after the weight's name.
    std::function<QStringList(size_t weight)> describe;
    // If it is set, `values` may be empty.
    std::function<Look(size_t weight, const Colors& colors)> lookOf;
  };

  explicit LayerMap(QWidget* parent = nullptr);

  void setContents(Contents contents);
  // Lets the user drag over cells, or click the label of a row, a block or a stack.
  void setSelectsAreas(bool selects) { m_selectsAreas = selects; }
  // The height that can be seen without scrolling.
  void setRoom(int height);
  const Contents& contents() const { return m_contents; }
  const MapScale& scale() const { return m_scale; }
  QRect rectOf(size_t weight) const;
  // Of the first label with this text. Null if there is none.
  QRect rectOfLabel(std::string_view text) const;
  // The colour at a place from 0 to 1 on the scale.
  QColor colorAt(double place) const;

 Q_SIGNALS:
  void weightClicked(size_t weight);
  void weightsChosen(const std::vector<size_t>& weights);

 protected:
  void paintFigure(QPainter& painter) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  void layOut();
  void recolor();
  std::optional<size_t> weightAt(QPoint position) const;
  std::vector<size_t> weightsIn(const QRect& area) const;
  void paintPart(QPainter& painter, const QRect& area) const;
  void paintLabel(QPainter& painter, const MapGeometry::Label& label) const;
  void paintSmallCells(QPainter& painter, const QRect& area, const Colors& colors) const;
  void paintCell(QPainter& painter, size_t weight, const Colors& colors) const;

  Contents m_contents;
  MapScale m_scale;
  MapGeometry m_geometry;
  std::optional<ColorMap> m_colors;
  std::optional<size_t> m_hovered;
  int m_room = 0;
  bool m_selectsAreas = false;
  std::optional<QPoint> m_pressed;
  QRect m_dragged;
  std::vector<size_t> m_chosen;  // What releasing the button would choose.
};

}  // namespace ckptscope::ui
