#include "widgets/browse/tabs/distribution_view.h"

#include <QComboBox>

#include "widgets/common/controls.h"

namespace ckptscope::ui {

DistributionView::DistributionView(Session& session)
    : HistogramView(session.runner(), tr("Distribution")),
      m_statistics(session.statistics()),
      m_axis(makeChoice(tr("Value axis"), {tr("Values"), tr("Log magnitudes")},
                        tr("Use log magnitudes for values that span many orders of magnitude, such "
                           "as Adam's v"))) {
  controls().addWidget(m_axis);
  addPlot();
  connect(m_axis, &QComboBox::currentIndexChanged, this, &DistributionView::loadAgain);
}

HistogramView::FindSubject DistributionView::subject() {
  const bool isLinear = m_axis->currentIndex() == 0;
  Subject found{
      .checkpoint = tensor().document->checkpoint,
      .tensor = tensor().id,
      .request = {.axis = isLinear ? HistogramAxis::kValue : HistogramAxis::kLogMagnitude},
      .label = isLinear && KindOf(tensor().info().dtype) != DTypeKind::kComplex ? tr("Value")
                                                                                : tr("Magnitude")};
  // Reusing the known range saves a pass over the data.
  if (const auto* known = m_statistics.find(tensor().id);
      isLinear && known != nullptr && known->ok() && (*known)->figures) {
    found.request.range = Interval{(*known)->figures->min, (*known)->figures->max};
  }
  return [found](const TensorRef&, const Work&) { return found; };
}

}  // namespace ckptscope::ui
