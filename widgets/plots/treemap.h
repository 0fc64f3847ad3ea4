#pragma once

#include <memory>
#include <vector>

#include "core/model/names/name_tree.h"
#include "widgets/plots/figure.h"

namespace ckptscope::ui {

// Draws the members of a scope as nested rectangles, with areas proportional to their bytes.
class Treemap : public Figure {
  Q_OBJECT

 public:
  struct Tile {
    QRectF rect;
    NodeId node;
    int64_t bytes;
    int64_t merged;  // The number of small members of `node` merged into this tile, or 0.
    int depth;
    size_t category;
    bool isFrame;  // Whether other tiles are nested inside.
  };

  explicit Treemap(QWidget* parent = nullptr);

  // Draws only the tensors of the nodes that are true in `matches`, or all if it is empty.
  void setScope(std::shared_ptr<const NameTree> tree, NodeId scope,
                const std::vector<bool>& matches);

  // Outer tiles come first.
  const std::vector<Tile>& tiles() const { return m_tiles; }

 Q_SIGNALS:
  void nodeClicked(ckptscope::NodeId node);

 protected:
  void paintFigure(QPainter& painter) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  Totals totalsOf(NodeId node) const;
  void layOut();
  void addMembers(const Tile& frame, QRectF area);
  const Tile* tileAt(QPointF position) const;
  QString labelOf(const Tile& tile) const;
  void paintTile(QPainter& painter, const Tile& tile) const;

  std::shared_ptr<const NameTree> m_tree;
  NodeId m_scope = NameTree::kRoot;
  std::vector<Totals> m_filtered;  // For each node; empty without a filter.
  std::vector<Tile> m_tiles;
  size_t m_lastCategory = 0;
  const Tile* m_hovered = nullptr;
};

}  // namespace ckptscope::ui
