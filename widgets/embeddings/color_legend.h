#pragma once

#include <QWidget>

#include "widgets/embeddings/row_coloring.h"

namespace ckptscope::ui {

// Names the colours of a map: a swatch for each group, which can be clicked, or a bar for numbers.
class ColorLegend : public QWidget {
  Q_OBJECT

 public:
  explicit ColorLegend(QWidget* parent = nullptr);

  // May be null.
  void setColoring(RowColoringPtr coloring);
  QRect rectOf(size_t group) const { return m_places.at(group); }

 Q_SIGNALS:
  void groupClicked(size_t column, uint32_t group);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  void layOut();
  std::optional<uint32_t> groupAt(QPoint position) const;
  void paintBar(QPainter& painter) const;

  RowColoringPtr m_coloring;
  QStringList m_names;  // Of the groups, and then of the rest.
  std::vector<QRect> m_places;
};

}  // namespace ckptscope::ui
