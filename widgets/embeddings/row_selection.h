#pragma once

#include <functional>
#include <memory>

#include <QComboBox>

#include "core/embeddings/row_queries.h"
#include "widgets/plots/parts/axis.h"

namespace ckptscope::ui {

// A table, and the rows that the user has selected in it. It owns its data, so a job can keep a
// copy.
struct RowSelection {
  RowTablePtr table;
  std::shared_ptr<const RowMask> mask = std::make_shared<const RowMask>();

  bool isAll() const { return mask->empty(); }
};

// Computes a selection, in a job.
using RowPicker = std::function<RowMask(const RowTable&)>;

// A drop-down list of some columns of a table.
class ColumnChoice : public QComboBox {
  Q_OBJECT

 public:
  enum class Kind : std::uint8_t { Numbers, Groups, Either };

  ColumnChoice(const QString& name, const QString& toolTip, Kind kind);

  // Keeps the user's choice if the table has that column, and otherwise chooses `usual`.
  void setTable(const RowTable& table, const RowColumn* usual);
  // None if the table has no column of this kind.
  std::optional<size_t> column() const;

 private:
  Kind m_kind;
  QString m_chosen;
};

// Names the variable and its checkpoints, for an exported plot.
QString plotTitleOf(const RowSet& set);
// An axis for a column's numbers.
Axis axisOf(const RowColumn& column, const ColumnScale& scale);

}  // namespace ckptscope::ui
