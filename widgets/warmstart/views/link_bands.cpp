#include "widgets/warmstart/views/link_bands.h"

#include <cmath>
#include <map>
#include <ranges>
#include <tuple>

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QToolButton>
#include <QToolTip>

#include "widgets/common/icons.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {
namespace {

constexpr int kAboveView = -1;
constexpr int kBelowView = -2;
constexpr int kNoRow = -3;

// For each node, the row in view that shows it.
std::vector<int> rowOfEachNode(const std::vector<PlanTree::Row>& rows, NodeId size) {
  std::vector<int> numbers(size, kNoRow);
  if (rows.empty()) return numbers;
  std::fill(numbers.begin() + 1, numbers.begin() + rows.front().node, kAboveView);
  std::fill(numbers.begin() + rows.back().end, numbers.end(), kBelowView);
  for (int i = 0; i < std::ssize(rows); ++i)
    std::fill(numbers.begin() + rows[i].node, numbers.begin() + rows[i].end, i);
  return numbers;
}

// Where the bands of one tree end. Those of a row share its height.
class BandEnds {
 public:
  BandEnds(const PlanTree& tree, int top)
      : m_rows(tree.rowsInView()),
        m_rowOf(rowOfEachNode(m_rows, tree.branches()->tree.size())),
        m_top(top),
        m_height(tree.viewport()->height()),
        m_counts(m_rows.size()),
        m_taken(m_rows.size()) {}

  int rowOf(NodeId node) const { return m_rowOf[node]; }
  NodeId shownAs(NodeId node) const { return rowOf(node) >= 0 ? m_rows[rowOf(node)].node : node; }

  void reserve(int row) {
    if (row >= 0) ++m_counts[row];
  }

  double roomAt(int row) const {
    return row >= 0 ? 0.62 * m_rows[row].rect.height() / m_counts[row] : HUGE_VAL;
  }

  double take(int row) {
    if (row < 0) return row == kAboveView ? m_top - 8 : m_top + m_height + 8;
    return m_top + QRectF(m_rows[row].rect).center().y() +
           (roomAt(row) * (m_taken[row]++ - ((m_counts[row] - 1) / 2.0)));
  }

 private:
  std::vector<PlanTree::Row> m_rows;
  std::vector<int> m_rowOf;
  int m_top;
  int m_height;
  std::vector<int> m_counts;
  std::vector<int> m_taken;
};

QPainterPath curveAlong(const QLineF& line) {
  QPainterPath path(line.p1());
  path.cubicTo({line.center().x(), line.y1()}, {line.center().x(), line.y2()}, line.p2());
  return path;
}

}  // namespace

QPainterPath LinkBands::Band::outline() const {
  QPainterPathStroker stroker;
  stroker.setWidth(thickness);
  stroker.setCapStyle(Qt::FlatCap);
  return stroker.createStroke(curveAlong(line));
}

LinkBands::LinkBands(PlanDocument& document, PlanTree& source, PlanTree& target, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_source(source),
      m_target(target),
      m_together(new QToolButton(this)) {
  setAccessibleName(tr("Links"));
  setMouseTracking(true);
  setFixedWidth(5 * fontMetrics().height());
  m_together->setIcon(themedIcon("link"));
  m_together->setAccessibleName(tr("Scroll together"));
  m_together->setToolTip(tr("Scroll the two trees together"));
  m_together->setAutoRaise(true);
  m_together->setCheckable(true);
  m_together->setChecked(true);
  for (PlanTree* tree : {&source, &target}) {
    tree->viewport()->installEventFilter(this);
    connect(&tree->plan(), &QAbstractItemModel::modelReset, this, [this] { m_drag.reset(); });
    connect(tree->verticalScrollBar(), &QScrollBar::valueChanged, this,
            [this, tree] { follow(*tree); });
  }
}

const Preview::Tree* LinkBands::sourceTree() const {
  const PreviewPtr& preview = m_document.preview();
  if (!preview || preview->target.outline.get() != m_target.plan().outline()) return nullptr;
  const Preview::Tree& tree =
      preview->sources[std::min(m_document.currentSource(), preview->sources.size() - 1)];
  return tree.outline.get() == m_source.plan().outline() ? &tree : nullptr;
}

int LinkBands::topOf(const PlanTree& tree) const {
  return mapFromGlobal(tree.viewport()->mapToGlobal(QPoint())).y();
}

NodeId LinkBands::nodeBeside(const PlanTree& tree, int y) const {
  return tree.nodeAt({1, y - topOf(tree)});
}

std::vector<LinkBands::Band> LinkBands::bands() const {
  const Preview::Tree* tree = sourceTree();
  if (tree == nullptr) return {};
  BandEnds left(m_source, topOf(m_source));
  BandEnds right(m_target, topOf(m_target));
  std::map<std::tuple<int, int, LoadState>, Band> bundles;
  for (const auto& [from, to, state] : tree->links) {
    const int fromRow = left.rowOf(from);
    const int toRow = right.rowOf(to);
    const bool isFilteredOut = toRow == kNoRow || (fromRow == kNoRow && from != NameTree::kRoot);
    if (isFilteredOut || (fromRow < 0 && toRow < 0)) continue;
    const auto [bundle, isNew] = bundles.try_emplace(
        {fromRow, toRow, state}, Band{left.shownAs(from), right.shownAs(to), state});
    ++bundle->second.count;
    if (!isNew) continue;
    left.reserve(fromRow);
    right.reserve(toRow);
  }
  std::vector<Band> all;
  for (auto& [ends, band] : bundles) {
    const auto [fromRow, toRow, state] = ends;
    const double y = right.take(toRow);
    // A variable without a partner has a stub.
    band.line = fromRow == kNoRow ? QLineF(0.75 * width(), y, width(), y)
                                  : QLineF(0, left.take(fromRow), width(), y);
    band.thickness = std::max(1.5, std::min({left.roomAt(fromRow), right.roomAt(toRow),
                                             3 + (2 * std::log2(band.count))}));
    band.isWhole = (fromRow >= 0 || fromRow == kNoRow) && toRow >= 0;
    all.push_back(band);
  }
  std::ranges::stable_partition(all,
                                [](const Band& band) { return band.state == LoadState::Fresh; });
  return all;
}

std::optional<LinkBands::Band> LinkBands::bandAt(QPoint position) const {
  const std::vector<Band> all = bands();
  for (Band band : std::views::reverse(all)) {
    band.thickness = std::max(band.thickness, 8.0);
    if (band.outline().contains(position)) return band;
  }
  return std::nullopt;
}

void LinkBands::light(NodeId inSource, NodeId inTarget) {
  QSet<NodeId> sources;
  QSet<NodeId> targets;
  const auto isWithin = [](const PlanTree& tree, NodeId node, NodeId scope) {
    return scope == NameTree::kRoot ||
           (node >= scope && node < tree.branches()->tree.node(scope).end);
  };
  for (const Band& band :
       inSource != NameTree::kRoot || inTarget != NameTree::kRoot ? bands() : std::vector<Band>()) {
    if (!isWithin(m_source, band.from, inSource) || !isWithin(m_target, band.to, inTarget))
      continue;
    sources.insert(band.from);
    targets.insert(band.to);
  }
  // While a link is dragged, its future ends are lit.
  if (m_drag) std::tie(sources, targets) = std::pair(QSet{inSource}, QSet{inTarget});
  if (sources == m_source.plan().lit() && targets == m_target.plan().lit()) return;
  m_source.plan().setLit(std::move(sources));
  m_target.plan().setLit(std::move(targets));
  m_source.viewport()->update();
  m_target.viewport()->update();
}

// The first row in view that has a partner keeps it at its own height.
void LinkBands::follow(const PlanTree& leader) {
  const Preview::Tree* tree = sourceTree();
  if (tree == nullptr || m_isFollowing || m_drag || !m_together->isChecked() ||
      (!leader.underMouse() && !leader.hasFocus()))
    return;
  const QScopedValueRollback following(m_isFollowing, true);
  const std::vector<PlanTree::Row> rows = leader.rowsInView();
  const std::vector<int> rowOf = rowOfEachNode(rows, leader.branches()->tree.size());
  std::optional<std::pair<int, NodeId>> first;
  for (const Link& link : tree->links) {
    const auto [own, other] =
        &leader == &m_source ? std::pair(link.from, link.to) : std::pair(link.to, link.from);
    if (rowOf[own] >= 0 && other != NameTree::kRoot && (!first || rowOf[own] < first->first))
      first = {rowOf[own], other};
  }
  if (first) otherThan(leader).bringTo(first->second, rows[first->first].rect.top());
}

bool LinkBands::eventFilter(QObject* watched, QEvent* event) {
  const bool isSource = watched == m_source.viewport();
  // Whatever moves a row also repaints its tree.
  if (event->type() == QEvent::Paint) update();
  if (event->type() == QEvent::Leave) light(NameTree::kRoot, NameTree::kRoot);
  if (event->type() == QEvent::MouseMove) {
    const NodeId node =
        (isSource ? m_source : m_target).nodeAt(static_cast<QMouseEvent*>(event)->pos());
    isSource ? light(node, NameTree::kRoot) : light(NameTree::kRoot, node);
  }
  return QWidget::eventFilter(watched, event);
}

void LinkBands::paintBand(QPainter& painter, const Band& band, const Colors& colors) const {
  const bool isLit =
      m_source.plan().lit().contains(band.from) && m_target.plan().lit().contains(band.to);
  const bool isFresh = band.state == LoadState::Fresh;
  QColor color = isFresh ? colors.absent : colorOfState(band.state, colors);
  if (!isLit) color.setAlphaF(band.isWhole && m_target.plan().lit().isEmpty() ? 0.7F : 0.28F);
  QPen pen(color, isFresh ? 1 : band.thickness, Qt::SolidLine, Qt::FlatCap);
  if (band.state == LoadState::Guessed) pen.setDashPattern({6 / pen.widthF(), 3 / pen.widthF()});
  painter.strokePath(curveAlong(band.line), pen);

  const QString sign = signOfState(band.state);
  if (sign.isEmpty() || band.state == LoadState::Transformed || !band.isWhole) return;
  QRectF disc(QPointF(), QSizeF(1, 1) * (fontMetrics().height() - 2));
  disc.moveCenter(band.from == NameTree::kRoot ? band.line.p1() : band.line.center());
  painter.setPen(Qt::NoPen);
  painter.setBrush(colorOfState(band.state, colors));
  painter.drawEllipse(disc);
  painter.setPen(inkOn(painter.brush().color()));
  painter.drawText(disc, Qt::AlignCenter, sign);
}

void LinkBands::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setClipRect(0, topOf(m_target), width(), m_target.viewport()->height());
  const Colors colors(palette());
  for (const Band& band : bands()) paintBand(painter, band, colors);
  if (m_drag)
    painter.strokePath(curveAlong({m_drag->start, m_drag->now}),
                       QPen(palette().color(QPalette::Text), 2));
}

void LinkBands::resizeEvent(QResizeEvent* /*event*/) {
  m_together->adjustSize();
  m_together->move((width() - m_together->width()) / 2, 0);
}

void LinkBands::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || sourceTree() == nullptr) return;
  const QPoint point = event->pos();
  const bool isLeft = point.x() < width() / 2;
  if (const std::optional<Band> band = bandAt(point); band && band->from != NameTree::kRoot) {
    m_drag = isLeft ? Drag{&m_target, band->to, band->line.p2(), point, point, band}
                    : Drag{&m_source, band->from, band->line.p1(), point, point, band};
    return;
  }
  PlanTree& near = isLeft ? m_source : m_target;
  if (const NodeId node = nodeBeside(near, point.y()); node != NameTree::kRoot)
    m_drag = {&near, node, QPointF(isLeft ? 0 : width(), point.y()), point, point};
}

void LinkBands::mouseMoveEvent(QMouseEvent* event) {
  if (m_drag) {
    m_drag->now = event->pos();
    const NodeId free = nodeBeside(otherThan(*m_drag->anchored), m_drag->now.y());
    m_drag->anchored == &m_source ? light(m_drag->anchor, free) : light(free, m_drag->anchor);
    update();
    return;
  }
  const std::optional<Band> band = bandAt(event->pos());
  band ? light(band->from, band->to) : light(NameTree::kRoot, NameTree::kRoot);
  QStringList lines = {tr("Drag from one row to another to link them")};
  if (band) {
    lines = {tr("%1 → %2").arg(band->from == NameTree::kRoot
                                   ? tr("nothing")
                                   : displayName(m_source.branches()->tree.PathOf(band->from)),
                               displayName(m_target.branches()->tree.PathOf(band->to))),
             tr("%1: %2").arg(countedText(band->count, "variable"), titleOfState(band->state)),
             band->state == LoadState::Guessed
                 ? tr("Click to accept the guess, or drag an end to move it")
                 : tr("Drag an end to move the link")};
  }
  QToolTip::showText(event->globalPosition().toPoint(), toolTipOf(lines), this);
}

void LinkBands::mouseReleaseEvent(QMouseEvent* event) {
  std::optional<Drag> drag = std::exchange(m_drag, std::nullopt);
  light(NameTree::kRoot, NameTree::kRoot);
  update();
  if (!drag || sourceTree() == nullptr) return;
  drag->now = event->pos();
  finishDrag(*drag);
}

void LinkBands::finishDrag(const Drag& drag) {
  const NameTree& sources = m_source.branches()->tree;
  const NameTree& targets = m_target.branches()->tree;
  if ((drag.now - drag.pressed).manhattanLength() < QApplication::startDragDistance()) {
    if (!drag.band) return;
    m_target.select(targets.PathOf(drag.band->to));
    m_source.select(sources.PathOf(drag.band->from));
    if (drag.band->state == LoadState::Guessed)
      Q_EMIT acceptRequested(targets.PathOf(drag.band->to));
    return;
  }
  const NodeId free = nodeBeside(otherThan(*drag.anchored), drag.now.y());
  if (free == NameTree::kRoot) return;
  const auto [from, to] =
      drag.anchored == &m_source ? std::pair(drag.anchor, free) : std::pair(free, drag.anchor);
  if (drag.band && from == drag.band->from && to == drag.band->to) return;
  Q_EMIT linkRequested(sources.PathOf(from), targets.PathOf(to),
                       drag.band && drag.band->to != to
                           ? std::optional(targets.PathOf(drag.band->to))
                           : std::nullopt);
}

void LinkBands::leaveEvent(QEvent* /*event*/) { light(NameTree::kRoot, NameTree::kRoot); }

}  // namespace ckptscope::ui
