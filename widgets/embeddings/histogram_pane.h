#pragma once

#include <QWidget>

#include "widgets/embeddings/row_selection.h"
#include "widgets/jobs/job.h"
#include "widgets/plots/line_plot.h"

namespace ckptscope::ui {

// A plot across which the user drags to choose a range.
class BrushPlot : public LinePlot {
  Q_OBJECT

 public:
  using LinePlot::LinePlot;

 Q_SIGNALS:
  void brushed(ckptscope::Interval range);

 protected:
  void drawData(QPainter& painter) const override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  std::optional<Interval> m_brush;  // From where the drag began.
};

// The histogram of a column, for all rows and for the selected ones.
class HistogramPane : public QWidget {
  Q_OBJECT

 public:
  explicit HistogramPane(JobRunner& runner, QWidget* parent = nullptr);

  void setTable(const RowTable& table, const RowColumn* usual) { m_choice->setTable(table, usual); }
  void setSelection(const RowSelection& selection);

 Q_SIGNALS:
  void picked(const ckptscope::ui::RowPicker& picker);

 private:
  void refresh();

  Job m_job;
  RowSelection m_selection;
  size_t m_column = 0;
  ColumnScale m_scale;
  ColumnChoice* m_choice;
  BrushPlot* m_plot;
};

}  // namespace ckptscope::ui
