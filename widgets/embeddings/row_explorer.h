#pragma once

#include <QTimer>
#include <QWidget>

#include "widgets/embeddings/row_selection.h"
#include "widgets/embeddings/row_study.h"
#include "widgets/jobs/job.h"

class QLabel;
class QLineEdit;

namespace ckptscope::ui {

class DensityPane;
class GroupsPane;
class HistogramPane;
class LabelsBar;
class MapPane;
class MessageBar;
class NeighboursTable;
class RowList;
class Session;

// Explores the rows of an embedding, or of A and B together: a map beside a table and plots, which
// all share one selection.
class RowExplorer : public QWidget {
  Q_OBJECT

 public:
  // The window explores an even sample of a larger table, to bound its memory.
  static constexpr int64_t kMostRows = 10'000'000;

  // `view` is what Fill the Window enlarges.
  RowExplorer(Session& session, QWidget* view);

  // The search box and the button for labels, for the view to put among its controls.
  QList<QWidget*> controls() const;
  // A null set stops all work.
  void setRows(RowSetPtr set);
  // Turn this off where distances mean nothing. It applies to the next rows.
  void setExplains(bool explains) { m_explains = explains; }

 Q_SIGNALS:
  void studied(const ckptscope::ui::RowStudy& study);
  void idActivated(const std::string& id);

 private:
  QWidget* makeSidePane();
  void connectParts();
  void study();
  void showStudy(RowStudy study);
  void chooseLabels(const std::filesystem::path& file);
  void search();
  // Selects with the mouse, which ends any search.
  void pick(const RowPicker& picker);
  void select(const RowPicker& picker);
  void showSelection(const RowSelection& selection, const RowStatistics& statistics);
  void showCurrentRows(std::vector<int64_t> rows);
  void exportRows();

  LabelStore& m_labels;
  Job m_studyJob;
  Job m_selectJob;
  Job m_exportJob;
  RowSetPtr m_set;
  RowStudy m_study;
  bool m_explains = true;
  RowSelection m_selection;
  QTimer m_typing;

  QLineEdit* m_search;
  QLabel* m_headline;
  LabelsBar* m_labelsBar;
  MessageBar* m_messages;
  MapPane* m_map;
  QLabel* m_statistics;
  QAction* m_clear;
  QAction* m_export;
  QAction* m_retry;
  RowList* m_list;
  NeighboursTable* m_neighbours;
  GroupsPane* m_groups;
  HistogramPane* m_histogram;
  DensityPane* m_density;
};

}  // namespace ckptscope::ui
