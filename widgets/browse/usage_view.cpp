#include "widgets/browse/usage_view.h"

#include <QComboBox>

#include "core/analysis/rows.h"
#include "widgets/common/controls.h"

namespace ckptscope::ui {

UsageView::UsageView(JobRunner& runner)
    : HistogramView(runner, tr("Usage")),
      m_measure(makeChoice(tr("Measure"), {tr("Age"), tr("Frequency")},
                           tr("Steps since a row's last update, or how often it was looked up"))) {
  controls().addWidget(m_measure);
  addPlot();
  connect(m_measure, &QComboBox::currentIndexChanged, this, &UsageView::load);
}

bool UsageView::suits(const TensorRef& tensor) const {
  const KeyedTable* table = tensor.model().variable(tensor.variable()).table;
  return table != nullptr && (!table->versions.empty() || !table->freqs.empty());
}

HistogramView::FindSubject UsageView::subject() {
  return [isAge = m_measure->currentIndex() == 0](const TensorRef& from,
                                                  const Work&) -> absl::StatusOr<Subject> {
    const Rows rows(from.model(), from.variable());
    const std::optional<TensorId> column =
        rows.TensorOf(isAge ? Rows::Column::kVersions : Rows::Column::kFreqs);
    if (!column) return absl::NotFoundError(tr("This table does not record that.").toStdString());
    if (!isAge)
      return Subject{.checkpoint = rows.columns(),
                     .tensor = *column,
                     .request = {.axis = HistogramAxis::kLogMagnitude},
                     .label = tr("Look-ups")};

    const std::optional<TensorId> counter = from.model().FindGlobalStep();
    const std::optional<double> step = counter ? from.model().ReadScalar(*counter) : std::nullopt;
    return Subject{
        .checkpoint = rows.columns(),
        .tensor = *column,
        .subtractedFrom = step,
        .label = step ? tr("Steps since the last update") : tr("Step of the last update"),
        .remark = step ? tr("At step %1; an age of %2 means that it is not known")
                             .arg(exactText(*step), exactText(*step + 1))
                       : tr("There is no global step to count ages from")};
  };
}

}  // namespace ckptscope::ui
