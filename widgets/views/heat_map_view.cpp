#include "widgets/views/heat_map_view.h"

#include <algorithm>
#include <cmath>

#include <QComboBox>

#include "widgets/common/controls.h"
#include "widgets/plots/parts/legend.h"

namespace ckptscope::ui {
namespace {

auto heatMapOf(const MatrixWindow& window, QSize cells) {
  return [window, cells](const TensorRef& tensor, const Work& work) {
    const TensorHandle matrix = tensor.asMatrix();
    return ComputeHeatMap(*matrix.checkpoint, matrix.id, window, cells.height(), cells.width(),
                          work);
  };
}

}  // namespace

HeatMapView::HeatMapView(JobRunner& runner)
    : TensorView(runner, tr("Heat map")), m_plot(new HeatMapPlot), m_legend(new Legend) {
  QComboBox* mode =
      makeChoice(tr("Colours"), {tr("Values"), tr("Magnitudes"), tr("Log magnitudes")},
                 tr("What the colours show"));
  controls().addWidget(mode);
  controls().addWidget(m_legend);
  setPlot(m_plot);
  m_plot->setLegend(m_legend);
  connect(mode, &QComboBox::currentIndexChanged, this,
          [this](int index) { m_plot->setMode(static_cast<ColorMap::Mode>(index)); });
  connect(m_plot, &Plot::viewChanged, this, &HeatMapView::refine);
}

bool HeatMapView::supports(const TensorRef& tensor) const { return IsNumeric(tensor.info().dtype); }

void HeatMapView::load() {
  m_legend->setEntries({});
  // Use this widget's size, since the plot may not have been laid out yet.
  loadWith(heatMapOf(WholeMatrix(tensor().asMatrix().info().shape), m_plot->cellCapacity(size())),
           [this](HeatMap map) {
             m_plot->setWhole(std::move(map), tensor().asMatrix().info().shape,
                              tensor().info().dtype);
             describe();
           });
}

void HeatMapView::refine() {
  if (!isLoaded()) return;
  const QSize capacity = m_plot->cellCapacity(size());
  if (m_plot->isZoomed()) {
    refineWith(heatMapOf(m_plot->windowInView(), capacity), [this](HeatMap map) {
      m_plot->setDetail(std::move(map));
      describe();
    });
    return;
  }
  stopRefining();
  m_plot->setDetail(std::nullopt);
  describe();
  // Reload after the widget shrinks, or cells smaller than a pixel could hide an outlier.
  const HeatMap& map = m_plot->map();
  if (map.rows.count() > 2 * capacity.height() || map.columns.count() > 2 * capacity.width())
    loadAgain();
}

void HeatMapView::describe() {
  const HeatMap& map = m_plot->map();
  setCaption(map.IsExact()
                 ? tr("Each cell is one value. Double-click a cell to open it in the Values tab.")
                 : tr("Each cell shows the most extreme of %1×%2 values. Zoom in for exact cells.")
                       .arg(map.rows.part_size())
                       .arg(map.columns.part_size()));
  const auto any = [&](auto test) { return std::ranges::any_of(map.cells, test); };
  std::vector<Legend::Entry> entries;
  if (any([](auto cell) { return cell && std::isnan(*cell); }))
    entries.push_back({tr("NaN"), &Colors::nan});
  if (any([](auto cell) { return cell && std::isinf(*cell); }))
    entries.push_back({tr("Infinite"), &Colors::infinity});
  if (any([](auto cell) { return !cell; })) entries.push_back({tr("Not stored"), &Colors::absent});
  m_legend->setEntries(std::move(entries));
}

}  // namespace ckptscope::ui
