#pragma once

#include <QWidget>

#include "widgets/embeddings/row_map_plot.h"
#include "widgets/embeddings/row_mapper.h"

class QProgressBar;
class QSlider;
class QToolButton;

namespace ckptscope::ui {

class ColorLegend;
class ElidedLabel;

// The map with its controls: the method, the colours, and for a pair the slider and the arrows.
class MapPane : public QWidget {
  Q_OBJECT

 public:
  explicit MapPane(JobRunner& runner, QWidget* parent = nullptr);

  RowMapPlot& plot() const { return *m_plot; }
  // A null set clears the pane.
  void setRows(const RowSetPtr& set);
  // `colorBy` is the column to use unless the user has chosen one.
  void setTable(const RowTablePtr& table, const RowColumn* colorBy);
  void setSelection(const RowSelection& selection);
  void setMarks(RowMapPlot::Marks marks);

 Q_SIGNALS:
  void picked(const ckptscope::ui::RowPicker& picker);

 private:
  QLayout* makeHeader();
  QLayout* makeFooter();
  void recolor();
  void showScene();
  void showProgress();
  void showMarks();
  QString captionText() const;

  RowMapper m_mapper;
  Job m_colorJob;
  RowSetPtr m_set;
  RowSelection m_selection;
  RowColoringPtr m_coloring;
  RowMapPlot::Marks m_marks;
  RowMapPlot* m_plot;
  ColorLegend* m_legend;
  QComboBox* m_method;
  ColumnChoice* m_colorBy;
  QWidget* m_pairControls;
  QSlider* m_slider;
  QComboBox* m_arrows;
  ElidedLabel* m_caption;
  QProgressBar* m_progress;
  QToolButton* m_cancel;
};

}  // namespace ckptscope::ui
