#include "widgets/embeddings/density_pane.h"

#include <QLabel>
#include <QPainter>

#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::ui {
namespace {

constexpr int kDensityBins = 48;

struct DensityOfRows {
  CellPlot::Grid grid;
  QList<QPointF> dots;
};

// Such as "v_a" and "v_b".
bool areOneFigure(const RowColumn& a, const RowColumn& b) {
  return a.source == b.source && a.source != RowColumn::Source::kFile && a.name.size() > 2 &&
         a.name.size() == b.name.size() && b.name.starts_with(a.name.substr(0, a.name.size() - 1));
}

DensityOfRows densityOf(const RowSelection& selection, const RowColumn& across,
                        const RowColumn& up) {
  std::array scales = {ColumnScale::Of(across), ColumnScale::Of(up)};
  const bool hasDiagonal = areOneFigure(across, up) && scales[0].is_log == scales[1].is_log;
  if (hasDiagonal)
    scales[0].range = scales[1].range = {std::min(scales[0].range.low, scales[1].range.low),
                                         std::max(scales[0].range.high, scales[1].range.high)};
  DensityOfRows density{{.columns = kDensityBins,
                         .horizontal = axisOf(across, scales[0]),
                         .vertical = axisOf(up, scales[1]),
                         .mode = ColorMap::Mode::LogMagnitude,
                         .colorLabel = DensityPane::tr("Rows"),
                         .hasDiagonal = hasDiagonal}};
  CellPlot::Grid& grid = density.grid;
  grid.cells.resize(size_t{kDensityBins} * kDensityBins);
  const RowMask& mask = *selection.mask;
  std::vector<bool> hasDot(grid.cells.size());
  for (int64_t row = 0; row < std::ssize(across.numbers); ++row) {
    const int x = scales[0].BinOf(across.numbers[row], kDensityBins);
    const int y = scales[1].BinOf(up.numbers[row], kDensityBins);
    if (x < 0 || y < 0) continue;
    std::optional<double>& cell = grid.cells[(y * kDensityBins) + x];
    cell = cell.value_or(0) + 1;
    if (mask.empty() || !mask[row] || hasDot[(y * kDensityBins) + x]) continue;
    hasDot[(y * kDensityBins) + x] = true;
    density.dots << QPointF(scales[0].PlaceOf(across.numbers[row]),
                            scales[1].PlaceOf(up.numbers[row]));
  }
  grid.describe = [cells = grid.cells, x = grid.horizontal, y = grid.vertical](int row,
                                                                               int column) {
    const auto near = [](const Axis& axis, int bin) {
      const double middle =
          std::lerp(axis.limits.low, axis.limits.high, (bin + 0.5) / kDensityBins);
      return DensityPane::tr("%1 near %2").arg(axis.label, axis.ticks.text(middle));
    };
    const double count = cells[(row * kDensityBins) + column].value_or(0);
    return QStringList{near(x, column), near(y, row), countedText(std::llround(count), "row")};
  };
  return density;
}

}  // namespace

void DottedCellPlot::drawData(QPainter& painter) const {
  CellPlot::drawData(painter);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(Colors(palette()).positive);
  for (const QPointF& dot : m_dots) painter.drawEllipse(toPixel(dot), 1.3, 1.3);
}

DensityPane::DensityPane(JobRunner& runner, QWidget* parent)
    : QWidget(parent),
      m_job(runner),
      m_across(new ColumnChoice(tr("Across"), tr("The column on the horizontal axis"),
                                ColumnChoice::Kind::Numbers)),
      m_up(new ColumnChoice(tr("Up"), tr("The column on the vertical axis"),
                            ColumnChoice::Kind::Numbers)),
      m_plot(new DottedCellPlot),
      m_hint(makeCaption()) {
  m_plot->setMinimumWidth(8 * fontMetrics().height());
  m_hint->setWordWrap(true);
  letShrink(m_hint);
  auto* choices = makeFlush<QHBoxLayout>();
  choices->addWidget(m_up, 1);
  choices->addWidget(makeLabel(tr("by")));
  choices->addWidget(m_across, 1);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(4, 4, 4, 4);
  layout->addLayout(choices);
  layout->addWidget(m_plot, 1);
  layout->addWidget(m_hint);
  for (const ColumnChoice* choice : {m_across, m_up})
    connect(choice, &QComboBox::activated, this, &DensityPane::refresh);
}

void DensityPane::setTable(const RowTable& table, const RowColumn* across, const RowColumn* up) {
  m_across->setTable(table, across);
  m_up->setTable(table, up);
}

void DensityPane::setSelection(const RowSelection& selection) {
  if (selection.table != m_selection.table) {
    m_plot->setDots({});
    m_plot->setGrid({});
  }
  m_selection = selection;
  refresh();
}

void DensityPane::refresh() {
  m_job.stop();
  const std::optional<size_t> across = m_across->column();
  const std::optional<size_t> up = m_up->column();
  if (!m_selection.table || !across || !up) return;
  m_job.start(
      [selection = m_selection, x = *across, y = *up](const Work&) {
        return densityOf(selection, selection.table->columns[x], selection.table->columns[y]);
      },
      [this](DensityOfRows density) {
        m_hint->setText(
            tr("On a log axis, zero lies at the low end.") +
            (m_selection.isAll() ? QString() : tr("  A cell with selected rows has a dot.")));
        m_plot->setTitle(plotTitleOf(*m_selection.table->set));
        m_plot->setDots(std::move(density.dots));
        m_plot->setGrid(std::move(density.grid));
      });
}

}  // namespace ckptscope::ui
