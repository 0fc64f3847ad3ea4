#pragma once

#include <QWidget>

#include "core/analysis/rows/row_lookup.h"
#include "widgets/jobs/job.h"
#include "widgets/session/document.h"

class QLabel;

namespace ckptscope::ui {

class MessageBar;
class ResultPane;
class TextTable;

// Shows one row: its vector next to the same row of each slot, and its nearest neighbours.
class RowDetailPane : public QWidget {
  Q_OBJECT

 public:
  explicit RowDetailPane(JobRunner& runner, QWidget* parent = nullptr);

  // `query` is an id or a label.
  void lookUp(const TensorRef& tensor, const std::string& query, const LabelsPtr& labels,
              bool isPartOfLabels = false);
  void clear();

 Q_SIGNALS:
  void idChosen(const std::string& id);

 private:
  void showRow(RowDetail row);
  void showVector();
  void showNeighbours();

  Job m_job;
  Job m_neighbourJob;
  TensorRef m_tensor;
  std::string m_query;
  std::shared_ptr<const Labels> m_labels;
  RowDetail m_row;
  QLabel* m_heading;
  MessageBar* m_mismatch;
  TextTable* m_vector;
  TextTable* m_neighbours;
  ResultPane* m_pane = nullptr;
};

}  // namespace ckptscope::ui
