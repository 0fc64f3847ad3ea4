#include "widgets/browse/tabs/usage_view.h"

#include <QComboBox>

#include "core/analysis/global_step.h"
#include "core/analysis/rows/rows.h"
#include "core/analysis/statistics/statistics.h"
#include "widgets/common/controls.h"

namespace ckptscope::ui {

UsageView::UsageView(JobRunner& runner)
    : HistogramView(runner, tr("Usage")),
      m_measure(
          makeChoice(tr("Measure"), {tr("Age"), tr("Frequency")},
                     tr("Steps since a row's last update, or how often the row was looked up"))) {
  controls().addWidget(m_measure);
  addPlot();
  connect(m_measure, &QComboBox::currentIndexChanged, this, &UsageView::loadAgain);
}

bool UsageView::supports(const TensorRef& tensor) const {
  const KeyedTable* table = tensor.model().variable(tensor.variable()).table;
  return table != nullptr && (!table->versions.empty() || !table->freqs.empty());
}

HistogramView::FindSubject UsageView::subject() {
  return [isAge = m_measure->currentIndex() == 0](const TensorRef& from,
                                                  const Work& work) -> absl::StatusOr<Subject> {
    const Rows rows(from.model(), from.variable());
    const std::optional<TensorId> column =
        rows.TensorOf(isAge ? Rows::Column::kVersions : Rows::Column::kFreqs);
    if (!column)
      return absl::NotFoundError(
          tr("This table does not record the selected measure.").toStdString());
    if (!isAge)
      return Subject{.checkpoint = rows.columns(),
                     .tensor = *column,
                     .request = {.axis = HistogramAxis::kLogMagnitude},
                     .label = tr("Look-ups")};

    const std::optional<int64_t> step = KnownStepOf(from.model());
    Subject found{
        .checkpoint = rows.columns(),
        .tensor = *column,
        .subtractedFrom = step,
        .label = step ? tr("Steps since the last update") : tr("Step of the last update")};
    // A version of -1 means "unknown", so leave it out of the range.
    CKPT_ASSIGN_OR_RETURN(const Statistics versions,
                          ComputeStatistics(*rows.columns(), *column, work));
    if (!versions.figures || versions.figures->max < 0)
      return absl::NotFoundError(tr("The last update is unknown for every row.").toStdString());
    found.request.range = Interval{std::max(0.0, versions.figures->min), versions.figures->max};
    if (versions.figures->min < 0)
      found.remark = tr("Rows with an unknown last update are not shown");
    return found;
  };
}

}  // namespace ckptscope::ui
