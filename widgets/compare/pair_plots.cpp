#include "widgets/compare/pair_plots.h"

#include <cmath>

#include "core/analysis/statistics/statistics.h"
#include "core/compare/cell_differences.h"
#include "widgets/common/text.h"
#include "widgets/compare/overlaid_histograms.h"
#include "widgets/plots/bars_plot.h"
#include "widgets/plots/cell_plot.h"
#include "widgets/plots/line_plot.h"

namespace ckptscope::ui {
namespace {

using Layers = std::pair<std::vector<NodeId>, std::vector<BarsPlot::Bar>>;

absl::StatusOr<Layers> layersOf(const PairRef& scope) {
  const Branches& branches = *scope.compared->branches;
  Layers layers;
  layers.first = branches.layersIn(scope.node, [&](size_t pair) {
    return scope.comparison().ItemOf(pair).role == Role::kWeight;
  });
  for (const NodeId layer : layers.first) {
    const Rollup& rollup = scope.compared->rollups[layer];
    const double change = rollup.difference.IsFromZero() ? 0 : rollup.difference.RelativeL2();
    QString note = change > 0 ? roundedText(change) : displayText(rollup.Describe());
    if (rollup.difference.IsFromZero()) note = LayerChangeView::tr("from zero");
    if (rollup.difference.non_finite_changes > 0) note = LayerChangeView::tr("not finite");
    layers.second.push_back({displayName(branches.pathWithin(scope.node, layer)),
                             std::isnan(change) ? 0 : change, note,
                             rollup.difference.non_finite_changes > 0});
  }
  return layers;
}

CellPlot::Grid gridOf(const Density& density) {
  const double width = (density.range.high - density.range.low) / Density::kBins;
  const auto axis = [&](const QString& label) {
    return Axis{.label = label, .limits = density.range, .narrowestView = 4 * width};
  };
  CellPlot::Grid grid{.columns = Density::kBins,
                      .horizontal = axis(DensityView::tr("Value in A")),
                      .vertical = axis(DensityView::tr("Value in B")),
                      .mode = ColorMap::Mode::LogMagnitude,
                      .colorLabel = DensityView::tr("Count"),
                      .hasDiagonal = true};
  for (const int64_t count : density.counts)
    grid.cells.push_back(count > 0 ? std::optional(static_cast<double>(count)) : std::nullopt);
  grid.describe = [density, width](int row, int column) {
    const auto middle = [&](int bin) {
      return roundedText(density.range.low + ((bin + 0.5) * width));
    };
    return QStringList{DensityView::tr("A near %1, B near %2").arg(middle(column), middle(row)),
                       countedText(density.counts[(row * Density::kBins) + column], "value")};
  };
  return grid;
}

}  // namespace

LayerChangeView::LayerChangeView(JobRunner& runner, const PairRef& selected)
    : ScopeView(runner, tr("Change per layer"), selected), m_plot(new BarsPlot) {
  setPlot(m_plot);
  connect(m_plot, &BarsPlot::barActivated, this, [this](size_t bar) {
    Q_EMIT pathChosen(this->selected().compared->branches->tree.PathOf(m_layers[bar]));
  });
}

void LayerChangeView::load() {
  if (!selected().compared->hasReadBytes) {
    showText(tr("This plot appears after the byte comparison."));
    return;
  }
  loadWith([scope = selected()](const TensorRef&, const Work&) { return layersOf(scope); },
           [this](Layers layers) {
             m_layers = std::move(layers.first);
             m_plot->setBars(std::move(layers.second), tr("‖B − A‖ / ‖A‖ of the weights"));
             m_layers.empty() ? showText(tr("There are no weights here."))
                              : setCaption(tr("Double-click a layer to select it."));
           });
}

OverlayView::OverlayView(JobRunner& runner, const PairRef& selected)
    : PairView(runner, tr("Histograms"), selected), m_plot(new LinePlot) {
  setPlot(m_plot);
}

void OverlayView::load() {
  loadWith(
      [values = selected().values().value()](const TensorRef&, const Work& work) {
        return OverlaidHistograms::of(values, false, work);
      },
      [this](const OverlaidHistograms& histograms) {
        if (histograms.series.front().points.empty())
          showText(tr("No value is finite, or the range is too extreme for a linear axis."));
        histograms.showIn(*m_plot, tr("Value"));
        setCaption(tr("All finite values of A and B."));
      });
}

ChangeHistogramView::ChangeHistogramView(JobRunner& runner) : HistogramView(runner, tr("B − A")) {
  addPlot();
}

HistogramView::FindSubject ChangeHistogramView::subject() {
  return [](const TensorRef& change, const Work&) {
    return Subject{.checkpoint = change.derived, .tensor = change.id, .label = tr("B − A")};
  };
}

DensityView::DensityView(JobRunner& runner, const PairRef& selected)
    : PairView(runner, tr("A against B"), selected), m_plot(new CellPlot) {
  setPlot(m_plot);
}

void DensityView::load() {
  loadWith(
      [cells = selected().cells().value()](const TensorRef&, const Work& work) {
        return ComputeDensity(cells[0], cells[1], work);
      },
      [this](const Density& density) {
        if (density.counts.empty()) {
          showText(tr("No value is finite in both A and B."));
          return;
        }
        m_plot->setGrid(gridOf(density));
        setCaption(tr("Values that did not change lie on the dashed line."));
      });
}

}  // namespace ckptscope::ui
