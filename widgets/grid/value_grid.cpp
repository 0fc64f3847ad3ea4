#include "widgets/grid/value_grid.h"

#include <algorithm>
#include <cmath>

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include "widgets/common/controls.h"
#include "widgets/common/inline_editor.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

constexpr int kPadding = 5;

Extent between(int64_t a, int64_t b) { return {std::min(a, b), std::abs(a - b) + 1}; }

// The widest text that a cell is likely to hold.
QString widestText(DType dtype) {
  if (dtype == DType::kString) return QString(24, u'n');
  if (KindOf(dtype) == DTypeKind::kComplex) return u"-0.0001234-0.0001234j"_s;
  return IsInteger(dtype) ? QString(std::max(5, (WidthOf(dtype) * 5 / 2) + 1), u'0')
                          : u"-0.0001234"_s;
}

}  // namespace

ValueGrid::ValueGrid(QWidget* parent)
    : QAbstractScrollArea(parent), m_rows(*verticalScrollBar()), m_columns(*horizontalScrollBar()) {
  setAccessibleName(tr("Values"));
  for (const LongScroller* scroller : {&m_rows, &m_columns}) {
    connect(scroller, &LongScroller::moved, this, [this] {
      viewport()->update();
      Q_EMIT scrolled();
    });
  }
}

void ValueGrid::setPlane(const Plane& plane, DType dtype) {
  m_plane = plane;
  m_dtype = dtype;
  m_part.reset();
  layOut();
  setCurrent(m_current);
}

void ValueGrid::setPart(PlanePart part) {
  m_part = std::move(part);
  viewport()->update();
  Q_EMIT currentChanged();
}

bool ValueGrid::hasVisiblePart() const {
  const Extent rows = visibleRows();
  const Extent columns = visibleColumns();
  return m_part && m_part->PositionOf(rows.start, columns.start) &&
         m_part->PositionOf(rows.end() - 1, columns.end() - 1);
}

void ValueGrid::setCurrent(Cell cell, bool extendsSelection) {
  m_current = {std::clamp<int64_t>(cell.row, 0, m_plane.rows() - 1),
               std::clamp<int64_t>(cell.column, 0, m_plane.columns() - 1)};
  if (!extendsSelection) m_anchor = m_current;
  m_rows.ensureVisible(m_current.row);
  m_columns.ensureVisible(m_current.column);
  Q_EMIT currentChanged();
}

void ValueGrid::follow(const ValueGrid& other) {
  m_current = other.m_current;
  m_anchor = other.m_anchor;
  m_rows.scrollTo(other.m_rows.first());
  m_columns.scrollTo(other.m_columns.first());
  viewport()->update();
}

Extent ValueGrid::selectedRows() const { return between(m_anchor.row, m_current.row); }

Extent ValueGrid::selectedColumns() const { return between(m_anchor.column, m_current.column); }

std::optional<QString> ValueGrid::textOf(Cell cell, Precision precision) const {
  if (!m_part) return std::nullopt;
  const std::optional<int64_t> position = m_part->PositionOf(cell.row, cell.column);
  if (!position) return std::nullopt;
  const Region& region = m_part->region();
  if (region.IsStored(*position))
    return QString::fromStdString(region.Format(*position, precision));
  return precision == Precision::kExact ? tr("not stored") : u"–"_s;
}

QRect ValueGrid::rectOf(Cell cell) const {
  return {QPoint(m_headerWidth +
                     (static_cast<int>(cell.column - m_columns.first()) * m_cellSize.width()),
                 static_cast<int>(cell.row - m_rows.first() + 1) * m_cellSize.height()),
          m_cellSize};
}

bool ValueGrid::event(QEvent* event) {
  // Here Copy copies the values, not the variable's name.
  return claimCopyShortcut(*event) || QAbstractScrollArea::event(event);
}

bool ValueGrid::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const Cell cell = cellAt(help->pos());
  const std::optional<QString> text = textOf(cell, Precision::kExact);
  QToolTip::showText(help->globalPos(), text ? toolTipOf({*text}) : QString(), viewport(),
                     rectOf(cell));
  return true;
}

void ValueGrid::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  for (int64_t row = visibleRows().start; row < visibleRows().end(); ++row) {
    for (int64_t column = visibleColumns().start; column < visibleColumns().end(); ++column)
      paintCell(painter, {row, column});
  }
  paintHeaders(painter);
}

void ValueGrid::resizeEvent(QResizeEvent* /*event*/) {
  const bool showedCurrent =
      visibleRows().Contains(m_current.row) && visibleColumns().Contains(m_current.column);
  layOut();
  if (showedCurrent) setCurrent(m_current, true);
}

void ValueGrid::wheelEvent(QWheelEvent* event) {
  constexpr int kPerStep = 40;
  const bool sideways = event->modifiers().testFlag(Qt::ShiftModifier);
  m_wheelRest += sideways ? event->angleDelta().transposed() : event->angleDelta();
  m_rows.scrollTo(m_rows.first() - (m_wheelRest.y() / kPerStep));
  m_columns.scrollTo(m_columns.first() - (m_wheelRest.x() / kPerStep));
  m_wheelRest = {m_wheelRest.x() % kPerStep, m_wheelRest.y() % kPerStep};
}

void ValueGrid::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::Copy)) {
    Q_EMIT copyRequested();
  } else if (event->matches(QKeySequence::SelectAll)) {
    m_anchor = {m_plane.rows() - 1, m_plane.columns() - 1};
    setCurrent({}, true);
  } else if (const std::optional<QString> typed = InlineEditor::startedBy(*event)) {
    Q_EMIT editRequested(*typed);
  } else if (const std::optional<Cell> target = targetOf(*event)) {
    setCurrent(*target, event->modifiers().testFlag(Qt::ShiftModifier));
  } else {
    event->ignore();
  }
}

void ValueGrid::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return;
  const Cell cell = cellAt(event->pos());
  const bool inRowHeader = event->pos().x() < m_headerWidth;
  const bool inColumnHeader = event->pos().y() < m_cellSize.height();
  if (!inRowHeader && !inColumnHeader) {
    setCurrent(cell, event->modifiers().testFlag(Qt::ShiftModifier));
    return;
  }
  setCurrent({inColumnHeader ? 0 : cell.row, inRowHeader ? 0 : cell.column});
  if (inColumnHeader) m_anchor.row = m_plane.rows() - 1;
  if (inRowHeader) m_anchor.column = m_plane.columns() - 1;
  Q_EMIT currentChanged();
}

void ValueGrid::mouseMoveEvent(QMouseEvent* event) {
  if (event->buttons().testFlag(Qt::LeftButton)) setCurrent(cellAt(event->pos()), true);
}

void ValueGrid::mouseDoubleClickEvent(QMouseEvent* event) {
  if (rectOf(m_current).contains(event->pos())) Q_EMIT editRequested({});
}

void ValueGrid::layOut() {
  const auto widthOf = [&](const QString& text) {
    return fontMetrics().horizontalAdvance(text) + (2 * kPadding) + 1;
  };
  m_headerWidth = widthOf(QString::number(m_plane.rows()) + u'0');
  const QSize room = viewport()->size() - QSize(m_headerWidth, 0);
  int width = std::max(widthOf(widestText(m_dtype)), widthOf(QString::number(m_plane.columns())));
  if (m_dtype == DType::kString && m_plane.columns() == 1) width = std::max(width, room.width());
  m_cellSize = {width, fontMetrics().height() + 7};
  m_rows.setRange(m_plane.rows(), (room.height() / m_cellSize.height()) - 1);
  m_columns.setRange(m_plane.columns(), room.width() / m_cellSize.width());
}

ValueGrid::Cell ValueGrid::cellAt(QPoint position) const {
  const auto steps = [](int pixels, int size) {
    return static_cast<int64_t>(std::floor(static_cast<double>(pixels) / size));
  };
  return {m_rows.first() + steps(position.y(), m_cellSize.height()) - 1,
          m_columns.first() + steps(position.x() - m_headerWidth, m_cellSize.width())};
}

std::optional<ValueGrid::Cell> ValueGrid::targetOf(const QKeyEvent& event) const {
  const bool far = event.modifiers().testFlag(Qt::ControlModifier);
  const auto [row, column] = m_current;
  switch (event.key()) {
    case Qt::Key_Up:
      return Cell{far ? 0 : row - 1, column};
    case Qt::Key_Down:
      return Cell{far ? m_plane.rows() : row + 1, column};
    case Qt::Key_Left:
      return Cell{row, far ? 0 : column - 1};
    case Qt::Key_Right:
      return Cell{row, far ? m_plane.columns() : column + 1};
    case Qt::Key_PageUp:
      return Cell{row - m_rows.page(), column};
    case Qt::Key_PageDown:
      return Cell{row + m_rows.page(), column};
    case Qt::Key_Home:
      return Cell{far ? 0 : row, 0};
    case Qt::Key_End:
      return Cell{far ? m_plane.rows() : row, m_plane.columns()};
    default:
      return std::nullopt;
  }
}

void ValueGrid::paintCell(QPainter& painter, Cell cell) const {
  const Colors colors(palette());
  const QRect rect = rectOf(cell);
  const QString text = textOf(cell, Precision::kRounded).value_or(QString());
  const bool isText = m_dtype == DType::kString;
  const bool isNonFinite = !isText && (text.contains(u"NaN") || text.contains(u"Inf"));
  QColor fill = palette().color(QPalette::Base);
  if (isNonFinite) fill = mix(fill, colors.nan, 0.3);
  if (selectedRows().Contains(cell.row) && selectedColumns().Contains(cell.column)) {
    fill = mix(fill, palette().color(QPalette::Highlight), 0.25);
  }
  painter.fillRect(rect, colors.rule);
  painter.fillRect(rect.adjusted(0, 0, -1, -1), fill);

  const QRect room = rect.adjusted(kPadding - 2, 0, -kPadding, 0);
  painter.setPen(text == u"0" ? colors.quiet : palette().color(QPalette::Text));
  painter.drawText(room, Qt::AlignVCenter | (isText ? Qt::AlignLeft : Qt::AlignRight),
                   fontMetrics().elidedText(text, Qt::ElideRight, room.width()));
  if (cell.row == m_current.row && cell.column == m_current.column) {
    painter.setPen(QPen(palette().color(QPalette::Highlight), hasFocus() ? 2 : 1));
    painter.drawRect(rect.adjusted(1, 1, -2, -2));
  }
}

void ValueGrid::paintHeaders(QPainter& painter) const {
  const auto paintHeader = [&](const QRect& rect, int64_t number, bool isCurrent) {
    painter.setPen(palette().color(isCurrent ? QPalette::Text : QPalette::PlaceholderText));
    painter.drawText(rect.adjusted(0, 0, -kPadding, 0), Qt::AlignVCenter | Qt::AlignRight,
                     QString::number(number));
  };
  painter.fillRect(0, 0, viewport()->width(), m_cellSize.height(), palette().window());
  painter.fillRect(0, 0, m_headerWidth, viewport()->height(), palette().window());
  for (int64_t row = visibleRows().start; row < visibleRows().end(); ++row) {
    paintHeader({0, rectOf({row, m_columns.first()}).top(), m_headerWidth, m_cellSize.height()},
                row, row == m_current.row);
  }
  for (int64_t column = visibleColumns().start;
       m_plane.column_axis && column < visibleColumns().end(); ++column) {
    paintHeader({QPoint(rectOf({m_rows.first(), column}).left(), 0), m_cellSize}, column,
                column == m_current.column);
  }
}

}  // namespace ckptscope::ui
