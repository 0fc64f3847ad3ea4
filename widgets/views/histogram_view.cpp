#include "widgets/views/histogram_view.h"

#include <cmath>
#include <numeric>

#include <QCheckBox>

#include "widgets/common/controls.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {

void HistogramView::addPlot() {
  m_plot = new HistogramPlot;
  auto* logCounts = new QCheckBox(tr("Log counts"));
  logCounts->setToolTip(tr("Use a log scale for counts, so that rare values are visible"));
  controls().addWidget(logCounts);
  setPlot(m_plot);
  connect(logCounts, &QCheckBox::toggled, m_plot, &HistogramPlot::setLogCounts);
  connect(m_plot, &Plot::viewChanged, this, &HistogramView::refine);
}

void HistogramView::load() {
  using Found = std::pair<Subject, Histogram>;
  loadWith(
      [find = subject()](const TensorRef& tensor, const Work& work) -> absl::StatusOr<Found> {
        CKPT_ASSIGN_OR_RETURN(Subject found, find(tensor, work));
        CKPT_ASSIGN_OR_RETURN(Histogram histogram, count(found, work));
        return Found(std::move(found), std::move(histogram));
      },
      [this](Found found) {
        m_subject = std::move(found.first);
        showWhole(std::move(found.second));
      });
}

absl::StatusOr<Histogram> HistogramView::count(const Subject& subject, const Work& work) {
  HistogramRequest request = subject.request;
  const double bins = 2 * std::sqrt(static_cast<double>(
                              subject.checkpoint->tensor(subject.tensor).StoredElementCount()));
  request.bins = static_cast<int>(std::clamp(bins, 15.0, 121.0));

  CKPT_ASSIGN_OR_RETURN(Histogram histogram,
                        ComputeHistogram(*subject.checkpoint, subject.tensor, request, work));
  if (subject.subtractedFrom) {
    histogram.range = subject.mirrored(histogram.range);
    std::ranges::reverse(histogram.counts);
  }
  return histogram;
}

void HistogramView::showWhole(Histogram histogram) {
  if (histogram.counts.empty()) {
    showText(histogram.axis == HistogramAxis::kValue ? tr("Every value is NaN or infinite.")
                                                     : tr("Every value is zero, NaN or infinite."));
    setCaption(m_subject.remark);
  } else if (!HistogramPlot::canShow(histogram)) {
    showText(
        tr("These values are too extreme for a linear axis. Choose “Log magnitudes” under "
           "Distribution."));
  } else {
    m_plot->setWhole(std::move(histogram), m_subject.label);
    describe();
  }
}

void HistogramView::refine() {
  if (!isLoaded() || m_plot->isHidden()) return;
  const auto show = [this](std::optional<Histogram> histogram) {
    m_plot->setDetail(std::move(histogram));
    describe();
  };
  Subject detail = m_subject;
  detail.request.range = detail.mirrored(m_plot->view(Qt::Horizontal));
  stopRefining();
  m_plot->isZoomed()
      ? refineWith([detail](const TensorRef&, const Work& work) { return count(detail, work); },
                   show)
      : show(std::nullopt);
}

void HistogramView::describe() {
  const Histogram& shown = m_plot->histogram();
  QStringList parts = {m_subject.remark};
  if (m_subject.remark.isEmpty()) {
    parts = {tr("%1 in %2")
                 .arg(countedText(std::reduce(shown.counts.begin(), shown.counts.end()), "value"),
                      countedText(std::ssize(shown.counts), "bin"))};
  }
  if (shown.outside > 0) parts << tr("%1 out of view").arg(countText(shown.outside));
  if (shown.off_axis > 0) {
    parts << (shown.axis == HistogramAxis::kValue ? tr("%1 NaN or infinite, not drawn")
                                                  : tr("%1 zero or not finite, not drawn"))
                 .arg(countText(shown.off_axis));
  }
  setCaption(parts.join(u" · "_s));
}

}  // namespace ckptscope::ui
