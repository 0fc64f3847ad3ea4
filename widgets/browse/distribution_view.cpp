#include "widgets/browse/distribution_view.h"

#include <cmath>
#include <numeric>

#include <QCheckBox>
#include <QComboBox>

#include "widgets/common/controls.h"

namespace ckptscope::ui {
namespace {

auto histogramOf(const HistogramRequest& request) {
  return [request](const TensorRef& tensor, const Work& work) {
    return ComputeHistogram(tensor.checkpoint(), tensor.id, request, work);
  };
}

}  // namespace

DistributionView::DistributionView(JobRunner& runner)
    : TensorView(runner, tr("Distribution")),
      m_plot(new HistogramPlot),
      m_axis(makeChoice(
          tr("Value axis"), {tr("Values"), tr("Log magnitudes")},
          tr("Log magnitudes suit values that span many orders, such as Adam's second moments"))) {
  auto* logCounts = new QCheckBox(tr("Log counts"));
  logCounts->setToolTip(tr("Shows rare values beside common ones"));
  controls().addWidget(m_axis);
  controls().addWidget(logCounts);
  setPlot(m_plot);
  connect(m_axis, &QComboBox::currentIndexChanged, this, &DistributionView::load);
  connect(logCounts, &QCheckBox::toggled, m_plot, &HistogramPlot::setLogCounts);
  connect(m_plot, &Plot::viewChanged, this, &DistributionView::refine);
}

bool DistributionView::suits(const TensorInfo& tensor) const { return IsNumeric(tensor.dtype); }

void DistributionView::load() {
  loadWith(histogramOf(request()),
           [this](Histogram histogram) { showWhole(std::move(histogram)); });
}

HistogramRequest DistributionView::request() const {
  const double bins = 2 * std::sqrt(static_cast<double>(tensor().info().StoredElementCount()));
  return {
      .axis = m_axis->currentIndex() == 0 ? HistogramAxis::kValue : HistogramAxis::kLogMagnitude,
      .bins = static_cast<int>(std::clamp(bins, 15.0, 121.0))};
}

void DistributionView::showWhole(Histogram histogram) {
  const bool isLinear = histogram.axis == HistogramAxis::kValue;
  if (histogram.counts.empty()) {
    showText(isLinear ? tr("Every value is NaN or infinite.")
                      : tr("Every value is zero, NaN or infinite."));
  } else if (!HistogramPlot::canShow(histogram)) {
    showText(tr("These values are beyond a linear axis. Choose “Log magnitudes” above."));
  } else {
    const bool isComplex = KindOf(tensor().info().dtype) == DTypeKind::kComplex;
    m_plot->setWhole(std::move(histogram), isLinear && !isComplex ? tr("Value") : tr("Magnitude"));
    describe();
  }
}

void DistributionView::refine() {
  if (!isLoaded() || m_plot->isHidden()) return;
  if (!m_plot->isZoomed()) {
    stopRefining();
    m_plot->setDetail(std::nullopt);
    describe();
    return;
  }
  HistogramRequest detail = request();
  detail.range = m_plot->view(Qt::Horizontal);
  refineWith(histogramOf(detail), [this](Histogram histogram) {
    m_plot->setDetail(std::move(histogram));
    describe();
  });
}

void DistributionView::describe() {
  const Histogram& shown = m_plot->histogram();
  QStringList parts = {
      tr("%1 in %2")
          .arg(countedText(std::reduce(shown.counts.begin(), shown.counts.end()), "value"),
               countedText(std::ssize(shown.counts), "bin"))};
  if (shown.outside > 0) parts << tr("%1 out of view").arg(countText(shown.outside));
  if (shown.off_axis > 0) {
    parts << (shown.axis == HistogramAxis::kValue ? tr("%1 NaN or infinite, not drawn")
                                                  : tr("%1 zero or not finite, not drawn"))
                 .arg(countText(shown.off_axis));
  }
  setCaption(parts.join(u" · "_qs));
}

}  // namespace ckptscope::ui
