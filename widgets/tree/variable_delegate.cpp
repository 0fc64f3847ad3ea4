#include "widgets/tree/variable_delegate.h"

#include <algorithm>
#include <cmath>

#include <QPainter>

#include "widgets/common/theme.h"

namespace ckptscope::ui {
namespace {

void paintShare(QPainter& painter, QRectF room, double share, QColor color, float opacity = 0.28F) {
  color.setAlphaF(opacity);
  room.setLeft(room.right() - (room.width() * share));
  painter.fillRect(room, color);
}

void paintSketch(QPainter& painter, const QRectF& room, const Sketch& sketch, const QColor& color) {
  const float tallest = std::ranges::max(sketch.counts);
  const double width = std::max(1.0, std::floor(room.width() / Sketch::kBins));
  double left = room.right() - (width * Sketch::kBins);
  for (const float count : sketch.counts) {
    const double height = std::ceil(room.height() * count / tallest);
    if (left >= room.left())
      painter.fillRect(QRectF(left, room.bottom() - height, width, height), color);
    left += width;
  }
}

}  // namespace

VariableDelegate::VariableDelegate(const VariableModel& model, QObject* parent)
    : QStyledItemDelegate(parent), m_model(model) {}

void VariableDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                             const QModelIndex& index) const {
  QStyleOptionViewItem plain = option;
  plain.state.setFlag(QStyle::State_HasFocus, false);  // No focus frame: selection is by row.
  QStyledItemDelegate::paint(painter, plain, index);

  const RowFacts facts = m_model.factsOf(VariableModel::nodeAt(index));
  const QRectF room = option.rect.adjusted(2, 3, -2, -3);
  const QColor color = option.state.testFlag(QStyle::State_Selected)
                           ? option.palette.color(QPalette::HighlightedText)
                           : Colors(option.palette).data;
  const auto column = static_cast<Column>(index.column());
  if (column == Column::Size) {
    const int64_t all =
        std::max<int64_t>(1, m_model.document()->tree.node(NameTree::kRoot).totals.bytes);
    const int64_t bytes = facts.tensor != nullptr ? facts.node.own.bytes : facts.node.totals.bytes;
    paintShare(*painter, room, static_cast<double>(bytes) / static_cast<double>(all), color);
  } else if (column == Column::Std && facts.statistics != nullptr && facts.statistics->count > 1) {
    // Every histogram fills its cell, so this bar is what shows the scale.
    const double deviation = facts.statistics->figures.value_or(Figures()).std;
    const QRectF strip(room.left(), room.bottom() + 1, room.width(), 2);
    if (deviation > 0)
      paintShare(*painter, strip, std::clamp((std::log10(deviation) + 8) / 10, 0.03, 1.0), color,
                 0.7F);
  } else if (column == Column::Spread && facts.tensor != nullptr && facts.statistics != nullptr) {
    const std::optional<Figures>& figures = facts.statistics->figures;
    if (figures && figures->min < figures->max) paintSketch(*painter, room, figures->sketch, color);
  }
}

QSize VariableDelegate::sizeHint(const QStyleOptionViewItem& option,
                                 const QModelIndex& index) const {
  return {QStyledItemDelegate::sizeHint(option, index).width(), option.fontMetrics.height() + 7};
}

}  // namespace ckptscope::ui
