#include "widgets/embeddings/neighbours_table.h"

#include <QHeaderView>

#include "core/analysis/rows/row_ranking.h"
#include "core/base/status.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::ui {
namespace {

// Returns a line for each rank, with a cell for each side.
absl::StatusOr<QList<QStringList>> listNeighbours(const RowTable& table, int64_t row,
                                                  const Work& work) {
  constexpr size_t kNeighbours = 10;
  const RowSet& set = *table.set;
  const auto first = std::ranges::find_if(table.columns, [](const RowColumn& column) {
    return column.source == RowColumn::Source::kFile && column.has_groups();
  });
  const RowColumn* groups = first != table.columns.end() ? &*first : nullptr;
  QList<QStringList> lines;
  for (size_t side = 0; side < set.sides().size(); ++side) {
    if (!set.Has(side, row)) continue;
    CKPT_ASSIGN_OR_RETURN(
        const std::vector<Neighbour> nearest,
        FindNeighbours(set.sides()[side].rows, set.StoredRow(side, row), kNeighbours, work));
    const LabelsPtr& labels = table.labels.at(side);
    for (qsizetype rank = 0; rank < std::ssize(nearest); ++rank) {
      if (rank == lines.size()) lines << QStringList(std::ssize(set.sides()));
      const std::string_view label = labels ? labels->Of(nearest[rank].row) : "";
      QStringList facts = {QString::number(nearest[rank].cosine, 'f', 2)};
      if (const auto place = groups != nullptr ? groups->file_columns.at(side) : std::nullopt)
        facts << displayText(labels->Cell(nearest[rank].row, *place));
      lines[rank][static_cast<qsizetype>(side)] = u"%1 (%2)"_s.arg(
          displayText(label.empty() ? nearest[rank].id : label), facts.join(u", "_s));
    }
  }
  return lines;
}

}  // namespace

NeighboursTable::NeighboursTable(JobRunner& runner, QWidget* parent)
    : TextTable(tr("Neighbours"), parent), m_job(runner, tr("Searching")) {
  hide();
}

void NeighboursTable::setRow(const RowTablePtr& table, std::optional<int64_t> row) {
  m_job.stop();
  setVisible(row.has_value());
  if (!row) return;
  setColumns(table->set->is_pair()
                 ? QStringList{tr("Nearest in A"), tr("Nearest in B")}
                 : QStringList{tr("Nearest to %1").arg(displayText(table->NameOf(*row)))},
             2);
  header()->setSectionResizeMode(QHeaderView::Stretch);
  m_job.start([table, own = *row](const Work& work) { return listNeighbours(*table, own, work); },
              [this](const absl::StatusOr<QList<QStringList>>& lines) {
                for (const QStringList& line :
                     lines.value_or(QList<QStringList>{{errorText(lines.status())}}))
                  addRow(line);
              });
}

}  // namespace ckptscope::ui
