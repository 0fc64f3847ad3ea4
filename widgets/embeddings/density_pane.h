#pragma once

#include <QWidget>

#include "widgets/embeddings/row_selection.h"
#include "widgets/jobs/job.h"
#include "widgets/plots/cell_plot.h"

class QLabel;

namespace ckptscope::ui {

// A density, with dots on it.
class DottedCellPlot : public CellPlot {
  Q_OBJECT

 public:
  using CellPlot::CellPlot;

  // Call this before setGrid.
  void setDots(QList<QPointF> dots) { m_dots = std::move(dots); }
  const QList<QPointF>& dots() const { return m_dots; }

 protected:
  void drawData(QPainter& painter) const override;

 private:
  QList<QPointF> m_dots;
};

// One column against another, such as the drift against frequency, or v in B against v in A.
class DensityPane : public QWidget {
  Q_OBJECT

 public:
  explicit DensityPane(JobRunner& runner, QWidget* parent = nullptr);

  void setTable(const RowTable& table, const RowColumn* across, const RowColumn* up);
  void setSelection(const RowSelection& selection);

 private:
  void refresh();

  Job m_job;
  RowSelection m_selection;
  ColumnChoice* m_across;
  ColumnChoice* m_up;
  DottedCellPlot* m_plot;
  QLabel* m_hint;
};

}  // namespace ckptscope::ui
