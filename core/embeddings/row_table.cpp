#include "core/embeddings/row_table.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/rows/gather.h"
#include "core/base/numbers.h"
#include "core/base/status.h"
#include "core/embeddings/file_columns.h"
#include "core/embeddings/measured_columns.h"

namespace ckptscope {
namespace {

absl::StatusOr<TextList> ReadIds(const RowSet& set, const Work& work) {
  TextList ids;
  if (!set.sides().front().rows.is_keyed()) return ids;
  // The rows that only B has come last.
  for (int64_t row = 0; row < set.size();) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const size_t side = set.HomeOf(row);
    std::vector<int64_t> stored;
    for (; row < set.size() && set.HomeOf(row) == side && stored.size() < (1 << 16); ++row)
      stored.push_back(set.StoredRow(side, row));
    CKPT_ASSIGN_OR_RETURN(const Region region,
                          GatherRows(set.sides()[side].rows.HandleOf(Rows::Column::kIds), stored));
    for (int64_t i = 0; i < region.count; ++i)
      ids.Add(region.strings.empty() ? region.Format(i, Precision::kExact)
                                     : region.strings[i].head);
  }
  return ids;
}

}  // namespace

const RowColumn* RowTable::Find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &RowColumn::name);
  return found != columns.end() ? &*found : nullptr;
}

const RowColumn* RowTable::StatesOf(size_t side) const {
  const RowColumn* column =
      Find(set->is_pair() ? std::array{"state_a", "state_b"}.at(side) : "state");
  const bool is_own = column != nullptr && column->source == RowColumn::Source::kOptimizer;
  return is_own && column->has_groups() && side < set->sides().size() ? column : nullptr;
}

std::string RowTable::IdOf(int64_t row) const {
  if (!ids.empty()) return std::string(ids[row]);
  const size_t side = set->HomeOf(row);
  const int64_t stored = set->StoredRow(side, row);
  // After a join by token, A may have another row of that number.
  const bool is_ambiguous = side == 1 && stored < set->sides()[0].rows.count();
  return (is_ambiguous ? "B:" : "") + std::to_string(stored);
}

std::string RowTable::NameOf(int64_t row) const {
  const RowColumn* label = Find("label");
  const std::string_view text = label != nullptr ? FileCell(row, *label) : "";
  return text.empty() ? IdOf(row) : std::string(text);
}

std::string_view RowTable::FileCell(int64_t row, const RowColumn& column) const {
  std::string_view cell;
  for (size_t side = 0; side < set->sides().size() && cell.empty(); ++side) {
    if (const std::optional<size_t> place = column.file_columns.at(side))
      cell = labels.at(side)->Cell(set->StoredRow(side, row), *place);
  }
  return cell;
}

std::string RowTable::TextOf(int64_t row, const RowColumn& column, Precision precision) const {
  using enum RowColumn::Source;
  if (column.source == kId) return IdOf(row);
  if (column.source == kLabel || column.source == kFile) return std::string(FileCell(row, column));
  if (!column.has_numbers())
    return column.groups[row] != RowColumn::kNoGroup ? column.group_names[column.groups[row]] : "";
  const double number = column.numbers[row];
  if (std::isnan(number)) return "";
  if (precision == Precision::kExact) return std::isinf(number) ? "NaN" : FormatExact(number);
  if (std::isinf(number)) return "not finite";
  return column.source == kUsage && std::abs(number) < 1e18 ? FormatCount(std::llround(number))
                                                            : FormatRounded(number);
}

absl::StatusOr<RowTable> MeasureRows(RowSetPtr set, std::array<LabelsPtr, 2> labels,
                                     const Work& work) {
  RowTable table{.set = std::move(set), .labels = std::move(labels)};
  CKPT_ASSIGN_OR_RETURN(table.ids, ReadIds(*table.set, work));
  table.columns.push_back({.name = "id", .title = "Id", .source = RowColumn::Source::kId});
  CKPT_ASSIGN_OR_RETURN(std::vector<RowColumn> measured, MeasureColumns(*table.set, work));
  std::ranges::move(measured, std::back_inserter(table.columns));
  CKPT_RETURN_IF_ERROR(AddFileColumns(table, work));
  return table;
}

}  // namespace ckptscope
