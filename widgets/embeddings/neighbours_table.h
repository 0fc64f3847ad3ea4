#pragma once

#include "widgets/common/text_table.h"
#include "widgets/embeddings/row_selection.h"
#include "widgets/jobs/job.h"

namespace ckptscope::ui {

// The exact nearest neighbours of one row, by cosine, on each side.
class NeighboursTable : public TextTable {
  Q_OBJECT

 public:
  explicit NeighboursTable(JobRunner& runner, QWidget* parent = nullptr);

  // Without a row, the table is hidden.
  void setRow(const RowTablePtr& table, std::optional<int64_t> row);

 private:
  Job m_job;
};

}  // namespace ckptscope::ui
