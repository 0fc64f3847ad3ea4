#include "core/embeddings/file_columns.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <absl/container/flat_hash_map.h>

#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

// B's columns are matched with A's by their titles.
std::vector<RowColumn> ListFileColumns(const RowTable& table) {
  std::vector<RowColumn> columns = {
      {.name = "label", .title = "Label", .source = RowColumn::Source::kLabel}};
  for (size_t side = 0; side < table.labels.size(); ++side) {
    const Labels* labels = table.labels.at(side).get();
    for (size_t place = 0; labels != nullptr && place < labels->titles.size(); ++place) {
      if (place == labels->id_column) continue;
      const std::string& title = labels->titles[place];
      const auto is_free = [&](const RowColumn& each) {
        return each.title == title && !each.file_columns.at(side);
      };
      auto column = place == labels->label_column
                        ? columns.begin()
                        : std::find_if(columns.begin() + 1, columns.end(), is_free);
      if (column == columns.end())
        column = columns.insert(column, {title, title, RowColumn::Source::kFile});
      column->file_columns.at(side) = place;
    }
  }
  return columns;
}

// Empty if a cell is not a number, or if none is.
std::vector<double> ParseNumbers(const RowTable& table, const RowColumn& column) {
  const Labels& labels = *table.labels.at(column.file_columns[0] ? 0 : 1);
  std::vector<double> numbers;
  for (int64_t row = 0; row < table.size(); ++row) {
    const std::optional<double> number = labels.NumberIn(table.FileCell(row, column));
    if (!number) return {};
    if (row == 1000) numbers.reserve(table.size());
    numbers.push_back(*number);
  }
  if (std::ranges::all_of(numbers, [](double number) { return std::isnan(number); })) return {};
  return numbers;
}

void FillFileColumn(const RowTable& table, RowColumn& column) {
  constexpr size_t kMostGroups = 1000;
  constexpr size_t kMostNumberedGroups = 20;
  if (column.source == RowColumn::Source::kFile) column.numbers = ParseNumbers(table, column);
  const size_t most = column.has_numbers() ? kMostNumberedGroups : kMostGroups;
  // A text that only one row has is a name, and not a group.
  GroupByText(table, std::min<size_t>(most, table.size() * 2 / 3), column);
}

bool IsEmptyColumn(const RowTable& table, const RowColumn& column) {
  for (int64_t row = 0; row < table.size(); ++row) {
    if (!table.FileCell(row, column).empty()) return false;
  }
  return true;
}

// The largest groups get the first numbers, and so the colours. A few are in natural order instead,
// so that their colours do not depend on the counts.
void OrderGroups(RowColumn& column) {
  constexpr size_t kFew = 16;
  const std::vector<std::string> names = column.group_names;
  std::vector<int64_t> counts(names.size());
  for (const uint32_t group : column.groups) {
    if (group != RowColumn::kNoGroup && names.size() > kFew) ++counts[group];
  }
  std::vector<uint32_t> order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](uint32_t a, uint32_t b) {
    return counts[a] != counts[b] ? counts[a] > counts[b] : NaturalLess(names[a], names[b]);
  });
  std::vector<uint32_t> number_of(names.size());
  for (uint32_t i = 0; i < order.size(); ++i) {
    number_of[order[i]] = i;
    column.group_names[i] = names[order[i]];
  }
  for (uint32_t& group : column.groups) {
    if (group != RowColumn::kNoGroup) group = number_of[group];
  }
}

}  // namespace

absl::Status AddFileColumns(RowTable& table, const Work& work) {
  std::vector<RowColumn> columns = ListFileColumns(table);
  std::erase_if(columns, [&](const RowColumn& column) { return IsEmptyColumn(table, column); });
  CKPT_RETURN_IF_ERROR(
      ParallelReduce(columns.size(), [&](size_t column) -> absl::StatusOr<MergeStep> {
        CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
        FillFileColumn(table, columns[column]);
        return [] {};
      }));
  ptrdiff_t next = table.set->is_pair() ? 2 : 1;
  for (RowColumn& column : columns) {
    const bool is_label = column.source == RowColumn::Source::kLabel;
    while (table.Find(column.name) != nullptr || (!is_label && column.name == "label"))
      column.name = "file_" + column.name;
    table.columns.insert(table.columns.begin() + (is_label ? 1 : next), std::move(column));
    ++next;
  }
  return absl::OkStatus();
}

void GroupByText(const RowTable& table, size_t most, RowColumn& column) {
  absl::flat_hash_map<std::string_view, uint32_t> number_of;
  std::vector<std::string> names;
  std::vector<uint32_t> groups;
  for (int64_t row = 0; row < table.size(); ++row) {
    const std::string_view text = Trimmed(table.FileCell(row, column));
    if (text.empty()) {
      groups.push_back(RowColumn::kNoGroup);
      continue;
    }
    const auto [found, is_new] = number_of.try_emplace(text, names.size());
    if (is_new && names.size() == most) return;
    if (is_new) names.emplace_back(text);
    groups.push_back(found->second);
  }
  column.groups = std::move(groups);
  column.group_names = std::move(names);
  OrderGroups(column);
}

}  // namespace ckptscope
