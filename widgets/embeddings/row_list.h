#pragma once

#include <QTreeView>

#include "widgets/embeddings/row_selection.h"
#include "widgets/jobs/job.h"

namespace ckptscope::ui {

class RowListModel;

// Lists the selected rows with all their columns. Sorting covers all of them, in a job.
class RowList : public QTreeView {
  Q_OBJECT

 public:
  using Order = std::shared_ptr<const std::vector<int64_t>>;

  explicit RowList(JobRunner& runner, QWidget* parent = nullptr);

  // A new table starts with its rows that moved most, or else in stored order.
  void listRows(const RowSelection& selection);
  // The listed rows, in order. Never null.
  const Order& order() const;
  // The highlighted rows.
  std::vector<int64_t> currentRows() const;

  void scrollTo(const QModelIndex& index, ScrollHint hint) override;

 Q_SIGNALS:
  void listed();
  void currentRowsChanged();

 protected:
  bool event(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void sortRows();

  Job m_job;
  RowSelection m_selection;
  RowListModel* m_model;
};

}  // namespace ckptscope::ui
