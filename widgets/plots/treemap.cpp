#include "widgets/plots/treemap.h"

#include <algorithm>
#include <ranges>

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "core/base/numbers.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/parts/squarify.h"

namespace ckptscope::ui {

Treemap::Treemap(QWidget* parent) : Figure(parent) {
  setMouseTracking(true);
  setAccessibleName(tr("Sizes"));
}

void Treemap::setScope(std::shared_ptr<const NameTree> tree, NodeId scope,
                       const std::vector<bool>& matches) {
  m_tree = std::move(tree);
  m_scope = scope;
  m_filtered =
      m_tree && !matches.empty() ? m_tree->TotalsOfMatches(matches) : std::vector<Totals>();
  layOut();
}

Totals Treemap::totalsOf(NodeId node) const {
  return m_filtered.empty() ? m_tree->node(node).totals : m_filtered[node];
}

void Treemap::paintFigure(QPainter& painter) {
  for (const Tile& tile : m_tiles) paintTile(painter, tile);
}

void Treemap::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().base());
  paintFigure(painter);
  if (m_hovered == nullptr) return;
  painter.setPen(QPen(palette().color(QPalette::Text), 2));
  painter.drawRect(m_hovered->rect.adjusted(1, 1, -1, -1));
}

void Treemap::resizeEvent(QResizeEvent* /*event*/) { layOut(); }

void Treemap::mouseMoveEvent(QMouseEvent* event) {
  m_hovered = tileAt(event->position());
  QStringList lines;
  if (m_hovered != nullptr) {
    const Tile& tile = *m_hovered;
    lines << (tile.merged > 0 ? labelOf(tile) : displayName(m_tree->PathOf(tile.node)))
          << tr("%1, %2 of the total")
                 .arg(bytesText(tile.bytes),
                      displayText(FormatShare(tile.bytes, totalsOf(m_scope).bytes)));
  }
  QToolTip::showText(event->globalPosition().toPoint(), toolTipOf(lines), this);
  setCursor(m_hovered != nullptr && m_hovered->node != m_scope ? Qt::PointingHandCursor
                                                               : Qt::ArrowCursor);
  update();
}

void Treemap::mouseReleaseEvent(QMouseEvent* event) {
  const Tile* tile = tileAt(event->position());
  if (event->button() == Qt::LeftButton && tile != nullptr) Q_EMIT nodeClicked(NodeId{tile->node});
}

void Treemap::leaveEvent(QEvent* /*event*/) {
  m_hovered = nullptr;
  update();
}

void Treemap::layOut() {
  constexpr int kDeepest = 4;
  m_tiles.clear();
  m_lastCategory = 0;
  m_hovered = nullptr;
  update();
  if (!m_tree) return;
  addMembers({.node = m_scope, .bytes = totalsOf(m_scope).bytes, .depth = -1}, rect());
  const double line = fontMetrics().height();
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t i = 0; i < m_tiles.size(); ++i) {
    const Tile tile = m_tiles[i];
    const QRectF inside = tile.rect.adjusted(3, line + 4, -3, -3);
    const bool isOnlyItself = tile.bytes != totalsOf(tile.node).bytes;
    if (tile.merged > 0 || isOnlyItself || !m_tree->HasChildren(tile.node) ||
        tile.depth >= kDeepest)
      continue;
    if (inside.width() < 5 * line || inside.height() < 1.5 * line) continue;
    m_tiles[i].isFrame = true;
    addMembers(tile, inside);
  }
}

void Treemap::addMembers(const Tile& frame, QRectF area) {
  constexpr double kSmallestArea = 120;
  const double smallest =
      static_cast<double>(frame.bytes) * kSmallestArea / (area.width() * area.height());
  std::vector<Tile> members;
  Tile rest{.node = frame.node};
  const auto add = [&](NodeId node, int64_t bytes) {
    if (bytes == 0) return;
    if (static_cast<double>(bytes) >= smallest) {
      members.push_back({.node = node, .bytes = bytes});
    } else {
      rest.bytes = SaturatingAdd(rest.bytes, bytes);
      ++rest.merged;
    }
  };
  const std::vector<NodeId> children = m_tree->ChildrenOf(frame.node);
  int64_t own = frame.bytes;
  for (const NodeId child : children) own -= std::min(own, totalsOf(child).bytes);
  add(frame.node, own);
  for (const NodeId child : children) add(child, totalsOf(child).bytes);
  if (rest.merged > 0) members.push_back(rest);
  std::ranges::stable_sort(members, std::greater<>(), &Tile::bytes);

  std::vector<double> weights;
  weights.reserve(members.size());
  for (const Tile& member : members) weights.push_back(static_cast<double>(member.bytes));
  const std::vector<QRectF> rects = squarify(weights, area);
  // If a frame fills most of the plot, give its members their own colours, or nearly all tiles
  // would have the same colour.
  const bool startsColors = frame.bytes > totalsOf(m_scope).bytes / 5 * 4;
  for (size_t i = 0; i < members.size(); ++i) {
    members[i].rect = rects[i];
    members[i].depth = frame.depth + 1;
    members[i].category = startsColors && i > 0 ? ++m_lastCategory : frame.category;
    m_tiles.push_back(members[i]);
  }
}

const Treemap::Tile* Treemap::tileAt(QPointF position) const {
  const auto innermost = std::ranges::find_if(
      std::views::reverse(m_tiles), [&](const Tile& tile) { return tile.rect.contains(position); });
  return innermost == m_tiles.rend() ? nullptr : &*innermost;
}

QString Treemap::labelOf(const Tile& tile) const {
  return tile.merged > 0 ? tr("%1 smaller").arg(countText(tile.merged))
                         : displayName(m_tree->node(tile.node).label);
}

void Treemap::paintTile(QPainter& painter, const Tile& tile) const {
  const QColor base = palette().color(QPalette::Base);
  const QColor color = mix(Colors(palette()).category(tile.category), base,
                           tile.isFrame ? std::max(0.25, 0.7 - (0.15 * tile.depth)) : 0);
  painter.fillRect(tile.rect.adjusted(0.5, 0.5, -0.5, -0.5).toRect().adjusted(0, 0, -1, -1), color);

  const QFontMetrics metrics = fontMetrics();
  const QRect room = tile.rect.adjusted(4, 2, -4, -2).toRect();
  if (room.width() < 4 * metrics.averageCharWidth() || room.height() < metrics.height()) return;
  const QString size = bytesText(tile.bytes);
  QString text = metrics.elidedText(labelOf(tile), Qt::ElideMiddle, room.width());
  if (text != labelOf(tile) && text.size() < 7) return;  // Too short to be useful.
  if (tile.isFrame && metrics.horizontalAdvance(text + u"  "_s + size) <= room.width()) {
    text += u"  "_s + size;
  } else if (!tile.isFrame && room.height() >= 2 * metrics.height() &&
             metrics.horizontalAdvance(size) <= room.width()) {
    text += u'\n' + size;
  }
  painter.setPen(inkOn(color));
  painter.drawText(room, Qt::AlignLeft | Qt::AlignTop, text);
}

}  // namespace ckptscope::ui
