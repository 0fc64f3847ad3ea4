#include "widgets/plots/spread_plot.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include <QPainter>

#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {

void SpreadPlot::setSource(Source source) {
  m_source = std::move(source);
  setFirstRow(0);
}

void SpreadPlot::setFirstRow(int row) {
  m_firstRow = row;
  refresh();
}

void SpreadPlot::refresh() {
  setAxis(Qt::Horizontal, valueAxis());
  setAxis(Qt::Vertical, rowAxis());
  redraw();
}

int SpreadPlot::rowCapacity() const {
  const int line = fontMetrics().height();
  return std::max(1, (height() - (4 * line)) / (line + 4));
}

Extent SpreadPlot::rowsInView() const {
  return {m_firstRow, std::clamp(m_source.count - m_firstRow, 0, rowCapacity())};
}

QStringList SpreadPlot::describe(QPointF point) const {
  const int row = qRound(point.y());
  if (!rowsInView().Contains(row)) return {};
  QStringList lines = {m_source.name(row)};
  if (const Figures* figures = figuresOf(row)) {
    lines << tr("Median %1, std %2").arg(roundedText(figures->p50), roundedText(figures->std))
          << tr("Box: p25 %1, p75 %2").arg(roundedText(figures->p25), roundedText(figures->p75))
          << tr("Line: p1 %1, p99 %2").arg(roundedText(figures->p1), roundedText(figures->p99))
          << tr("Dots: min %1, max %2").arg(roundedText(figures->min), roundedText(figures->max));
  }
  return lines << tr("Double-click to open this tensor");
}

void SpreadPlot::drawData(QPainter& painter) const {
  painter.setRenderHint(QPainter::Antialiasing);
  const Extent rows = rowsInView();
  for (auto row = static_cast<int>(rows.start); row < rows.end(); ++row) drawRow(painter, row);
}

void SpreadPlot::activate(QPointF point) {
  if (const int row = qRound(point.y()); rowsInView().Contains(row)) Q_EMIT rowActivated(row);
}

void SpreadPlot::resizeEvent(QResizeEvent* event) {
  Plot::resizeEvent(event);
  Q_EMIT capacityChanged();
  refresh();
}

const Figures* SpreadPlot::figuresOf(int row) const {
  const auto* result = m_source.statistics(row);
  if (result == nullptr || !result->ok()) return nullptr;
  const std::optional<Figures>& figures = (*result)->figures;
  return figures ? &*figures : nullptr;
}

Axis SpreadPlot::valueAxis() {
  constexpr double kAxisLimit = 1e200;
  double low = 0;
  double high = 0;
  std::vector<double> sizes;
  const Extent rows = rowsInView();
  for (auto row = static_cast<int>(rows.start); row < rows.end(); ++row) {
    const Figures* figures = figuresOf(row);
    if (figures == nullptr) continue;
    low = std::clamp(figures->min, -kAxisLimit, low);
    high = std::clamp(figures->max, high, kAxisLimit);
    if (const double size = std::max(-figures->p1, figures->p99); size > 0) sizes.push_back(size);
  }
  const double reach = std::max(-low, high);
  if (reach < 1 / kAxisLimit) return {.label = tr("Value"), .limits = {-1, 1}};
  std::ranges::sort(sizes);
  const double small = sizes.empty() ? reach : std::max(sizes[sizes.size() / 4], reach * 1e-40);
  m_linearUpTo = reach > 30 * small ? std::pow(10.0, std::floor(std::log10(small))) : 0;

  const double margin = (placeOf(high) - placeOf(low)) / 30;
  Axis axis{.label = tr("Value"), .limits = {placeOf(low) - margin, placeOf(high) + margin}};
  if (m_linearUpTo == 0) return axis;
  axis.label = tr("Value (logarithmic beyond ±%1)").arg(roundedText(m_linearUpTo));
  axis.ticks.places = [](Interval view) {
    const int decades =
        static_cast<int>(std::ceil((view.high - view.low) / std::numbers::ln10 / 7));
    std::vector<double> places = {0};
    for (int i = 1; i <= 8; ++i) {
      const double place = std::asinh(std::pow(10.0, (i * decades) - 1));
      places.insert(places.begin(), -place);
      places.push_back(place);
    }
    // On a long axis, drop the ticks that would overlap the label of zero.
    std::erase_if(places, [&](double place) {
      return place != 0 && std::abs(place) < (view.high - view.low) / 11;
    });
    return places;
  };
  axis.ticks.text = [unit = m_linearUpTo](double place) {
    return roundedText(std::sinh(place) * unit);
  };
  return axis;
}

Axis SpreadPlot::rowAxis() const {
  const Extent rows = rowsInView();
  return {.limits = spanOf({rows.start, std::max<int64_t>(rows.length, 1)}),
          .ticks = {.places =
                        [rows](Interval) {
                          std::vector<double> places(rows.length);
                          std::iota(places.begin(), places.end(), static_cast<double>(rows.start));
                          return places;
                        },
                    .text =
                        [this](double row) {
                          return fontMetrics().elidedText(m_source.name(qRound(row)),
                                                          Qt::ElideMiddle, width() * 2 / 5);
                        }},
          .reversed = true};
}

double SpreadPlot::placeOf(double value) const {
  return m_linearUpTo > 0 ? std::asinh(value / m_linearUpTo) : value;
}

void SpreadPlot::drawRow(QPainter& painter, int row) const {
  const Colors colors(palette());
  const QRectF band = toPixels(view(Qt::Horizontal), spanOf({row, 1}));
  const double y = band.center().y();
  if (const Figures* figures = figuresOf(row)) {
    const auto x = [&](double value) {
      return toPixels({placeOf(value), placeOf(value)}, {}).left();
    };
    const double half = std::min(band.height() * 0.32, fontMetrics().height() * 0.5);
    painter.setPen(QPen(colors.data, 1.5));
    painter.drawLine(QLineF(x(figures->p1), y, x(figures->p99), y));
    painter.setPen(QPen(colors.data, 1));
    painter.setBrush(mix(colors.data, palette().color(QPalette::Base), 0.5));
    painter.drawRect(
        QRectF(QPointF(x(figures->p25), y - half), QPointF(x(figures->p75), y + half)));
    painter.setBrush(colors.data);
    for (const double end : {figures->min, figures->max})
      painter.drawEllipse(QPointF(x(end), y), 1.5, 1.5);
    painter.setPen(QPen(palette().color(QPalette::Text), 1.5));
    painter.drawLine(QLineF(x(figures->p50), y - half, x(figures->p50), y + half));
  }

  const auto* result = m_source.statistics(row);
  if (result == nullptr) return;
  QString problem;
  if (!result->ok()) problem = displayText(ShortCauseOf(result->status()));
  if (result->ok() && (*result)->non_finite() > 0)
    problem = tr("%1 NaN or Inf").arg(countText((*result)->non_finite()));
  if (problem.isEmpty()) return;
  painter.fillRect(painter.boundingRect(band.adjusted(6, 0, 0, 0), Qt::AlignVCenter, problem),
                   palette().base());
  painter.setPen(colors.error);
  painter.drawText(band.adjusted(6, 0, 0, 0), Qt::AlignVCenter, problem);
}

}  // namespace ckptscope::ui
