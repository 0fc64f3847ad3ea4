#pragma once

#include <QWidget>

#include "widgets/embeddings/row_selection.h"
#include "widgets/jobs/job.h"

class QLabel;

namespace ckptscope::ui {

class TextTable;

// For each group of a column: its mean drift or norm, and how many of its rows Adam never trained
// or has not updated lately.
class GroupsPane : public QWidget {
  Q_OBJECT

 public:
  explicit GroupsPane(JobRunner& runner, QWidget* parent = nullptr);

  // `usual` is the column to use unless the user has chosen one.
  void setTable(const RowTable& table, const RowColumn* usual);
  void setSelection(const RowSelection& selection);

 Q_SIGNALS:
  void picked(const ckptscope::ui::RowPicker& picker);

 private:
  void refresh();
  void showGroups(size_t column, std::vector<RowGroup> groups);

  Job m_job;
  RowSelection m_selection;
  size_t m_column = 0;
  std::vector<RowGroup> m_groups;
  ColumnChoice* m_choice;
  TextTable* m_table;
  QLabel* m_hint;
};

}  // namespace ckptscope::ui
