#include "widgets/browse/tabs/row_map_view.h"

#include "widgets/plots/scatter_plot.h"

namespace ckptscope::ui {

RowMapView::RowMapView(JobRunner& runner, const LabelFiles& labelFiles)
    : TensorView(runner, tr("PCA")), m_labelFiles(labelFiles), m_plot(new ScatterPlot) {
  setPlot(m_plot);
  connect(m_plot, &ScatterPlot::idActivated, this, &RowMapView::idActivated);
}

bool RowMapView::supports(const TensorRef& tensor) const {
  return Rows::CanView(tensor.model(), tensor.variable());
}

void RowMapView::load() {
  struct Found {
    Projection projection;
    LoadedLabels labels;
    int64_t rows = 0;
  };
  loadWith(
      [files = m_labelFiles](const TensorRef& from, const Work& work) -> absl::StatusOr<Found> {
        const Rows rows(from.model(), from.variable());
        CKPT_ASSIGN_OR_RETURN(Projection projection, ProjectRows(rows, work));
        if (projection.points.empty())
          return absl::NotFoundError(tr("No row is finite.").toStdString());
        return Found{std::move(projection), files.load(from, rows.count()), rows.count()};
      },
      [this](Found found) {
        const int64_t drawn = std::ssize(found.projection.points);
        const QString all = countedText(found.rows, "row");
        QString extent =
            tr("%1 of %2; the others are huge or not finite.").arg(countText(drawn), all);
        if (drawn == found.rows) extent = tr("All %1.").arg(all);
        if (found.projection.is_sample)
          extent = tr("Showing %1 of %2, evenly sampled.").arg(countText(drawn), all);
        setCaption((extent + u' ' + found.labels.note).trimmed());
        m_plot->setProjection(std::move(found.projection), found.labels.labels);
      });
}

}  // namespace ckptscope::ui
