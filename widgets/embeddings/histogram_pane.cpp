#include "widgets/embeddings/histogram_pane.h"

#include <cmath>

#include <QLabel>
#include <QMouseEvent>
#include <QPainter>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"

namespace ckptscope::ui {
namespace {

using Counts = std::pair<ColumnScale, std::vector<LinePlot::Series>>;

// A few rows far out matter most, so the heights are logarithmic: one more than log₁₀ of the count.
Counts countRows(const RowSelection& selection, const RowColumn& column) {
  constexpr int kBins = 60;
  const ColumnScale scale = ColumnScale::Of(column);
  std::array<std::array<int64_t, kBins>, 2> counts{};
  for (int64_t row = 0; row < std::ssize(column.numbers); ++row) {
    const int bin = scale.BinOf(column.numbers[row], kBins);
    if (bin < 0) continue;
    ++counts[0].at(bin);
    counts[1].at(bin) += IsChosen(*selection.mask, row) ? 1 : 0;
  }
  const double width = (scale.range.high - scale.range.low) / kBins;
  std::vector<LinePlot::Series> series = {{HistogramPane::tr("All"), {}, width}};
  if (!selection.isAll()) series.push_back({HistogramPane::tr("Selected"), {}, width});
  for (size_t i = 0; i < series.size(); ++i) {
    for (int bin = 0; bin < kBins; ++bin) {
      const auto count = static_cast<double>(counts.at(i).at(bin));
      series[i].points.emplace_back(scale.range.low + ((bin + 0.5) * width),
                                    count > 0 ? 1 + std::log10(count) : 0);
    }
  }
  return {scale, std::move(series)};
}

Ticks ticksOfCounts() {
  return {
      .text =
          [](double height) {
            return Ticks::counts().text(height < 1 ? 0 : std::round(std::pow(10.0, height - 1)));
          },
      .wholeNumbers = true};
}

}  // namespace

void BrushPlot::drawData(QPainter& painter) const {
  if (m_brush) {
    QColor fill = palette().color(QPalette::Highlight);
    fill.setAlphaF(0.2F);
    painter.fillRect(toPixels(*m_brush, view(Qt::Vertical)), fill);
  }
  LinePlot::drawData(painter);
}

bool BrushPlot::eventFilter(QObject* watched, QEvent* event) {
  const auto* mouse = dynamic_cast<QMouseEvent*>(event);
  if (mouse == nullptr) return LinePlot::eventFilter(watched, event);
  const double x = pointNear(mouse->position()).x();
  if (event->type() == QEvent::MouseButtonPress && mouse->button() == Qt::LeftButton)
    m_brush = {x, x};
  if (!m_brush) return LinePlot::eventFilter(watched, event);
  m_brush->high = x;
  if (event->type() == QEvent::MouseButtonRelease) {
    const double start = m_brush->low;
    m_brush.reset();
    if (start != x) Q_EMIT brushed({std::min(start, x), std::max(start, x)});
  }
  redrawSoon();
  return true;
}

HistogramPane::HistogramPane(JobRunner& runner, QWidget* parent)
    : QWidget(parent),
      m_job(runner),
      m_choice(new ColumnChoice(tr("Histogram of"), tr("The column to count the rows by"),
                                ColumnChoice::Kind::Numbers)),
      m_plot(new BrushPlot) {
  m_plot->setMinimumWidth(8 * fontMetrics().height());
  QLabel* hint = makeCaption(tr("Drag across the plot to select rows."));
  letShrink(hint);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(4, 4, 4, 4);
  layout->addWidget(m_choice);
  layout->addWidget(m_plot, 1);
  layout->addWidget(hint);
  connect(m_choice, &QComboBox::activated, this, &HistogramPane::refresh);
  connect(m_plot, &BrushPlot::brushed, this, [this](Interval range) {
    if (m_plot->series().empty()) return;
    Q_EMIT picked([column = m_column, scale = m_scale, range](const RowTable& table) {
      return RowsInRange(table.columns[column], scale, range);
    });
  });
}

void HistogramPane::setSelection(const RowSelection& selection) {
  if (std::exchange(m_selection, selection).table != selection.table) m_plot->setSeries({}, {}, {});
  refresh();
}

void HistogramPane::refresh() {
  m_job.stop();
  const std::optional<size_t> chosen = m_choice->column();
  if (!m_selection.table || !chosen) return;
  m_job.start([selection = m_selection, column = *chosen](
                  const Work&) { return countRows(selection, selection.table->columns[column]); },
              [this, column = *chosen](Counts counts) {
                m_column = column;
                m_scale = counts.first;
                m_plot->setTitle(plotTitleOf(*m_selection.table->set));
                m_plot->setSeries(std::move(counts.second),
                                  axisOf(m_selection.table->columns[column], m_scale), tr("Rows"),
                                  ticksOfCounts());
              });
}

}  // namespace ckptscope::ui
