#include "core/labels/id_column.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/labels/records.h"

namespace ckptscope {
namespace {

std::optional<int64_t> IdIn(std::string_view cell, bool is_hashed) {
  if (is_hashed) return static_cast<int64_t>(std::hash<std::string_view>()(cell));
  // pandas writes "7.0" once a column has a gap.
  if (cell.ends_with(".0")) cell.remove_suffix(2);
  const absl::string_view text(cell.data(), cell.size());
  if (int64_t id = 0; absl::SimpleAtoi(text, &id)) return id;
  if (uint64_t id = 0; absl::SimpleAtoi(text, &id)) return static_cast<int64_t>(id);
  return std::nullopt;
}

// These return the record of each row. A line with a wrong or repeated id is left out.
std::vector<uint32_t> RecordsByRowNumber(const Labels& labels, size_t column, int64_t rows) {
  // A few lines must not claim memory for a huge matrix.
  if (rows / 1000 > std::ssize(labels.records) && rows > (1 << 24)) return {};
  std::vector<uint32_t> records(rows, Labels::kNoRecord);
  for (size_t record = labels.first_record; record < labels.records.size(); ++record) {
    const int64_t row = IdIn(CellOf(labels.records[record], column), false).value_or(-1);
    if (row >= 0 && row < rows && records[row] == Labels::kNoRecord)
      records[row] = static_cast<uint32_t>(record);
  }
  return records;
}

std::vector<uint32_t> RecordsById(const Labels& labels, size_t column, RowIds ids) {
  std::vector<std::pair<int64_t, uint32_t>> listed;
  for (size_t record = labels.first_record; record < labels.records.size(); ++record) {
    if (const auto id = IdIn(CellOf(labels.records[record], column), ids.are_hashes))
      listed.emplace_back(*id, record);
  }
  std::ranges::sort(listed);
  std::vector<uint32_t> records;
  records.reserve(ids.numbers.size());
  for (const int64_t id : ids.numbers) {
    const auto found = std::ranges::lower_bound(listed, std::pair(id, uint32_t{0}));
    records.push_back(found != listed.end() && found->first == id ? found->second
                                                                  : Labels::kNoRecord);
  }
  return records;
}

// A matrix's ids that count its lines from 1 are no row numbers.
bool CountsLinesFromOne(const std::vector<uint32_t>& records, int64_t found, int64_t listed) {
  return std::ssize(records) == listed && found == listed - 1 &&
         records.front() == Labels::kNoRecord;
}

// An id names a row only if the file has nothing better.
void MoveLabelOffIds(Labels& labels) {
  if (labels.label_column == labels.id_column && labels.titles.size() > 1)
    labels.label_column = labels.label_column == 0 ? 1 : 0;
}

}  // namespace

bool IsIdTitle(std::string_view title) {
  constexpr auto kTitles =
      std::to_array<std::string_view>({"id", "ids", "idx", "index", "key", "row"});
  const std::string_view bare = Trimmed(title);
  const std::string lower = absl::AsciiStrToLower(std::string(bare));
  return std::ranges::count(kTitles, lower) > 0 || lower.ends_with("_id") ||
         lower.ends_with(" id") || bare.ends_with("Id");
}

void JoinByIdColumn(int64_t rows, RowIds ids, Labels& labels) {
  const bool is_keyed = !ids.numbers.empty();
  const auto listed = static_cast<int64_t>(labels.records.size() - labels.first_record);
  const std::string name = labels.path.filename();
  // A column such as "parent_id" matches a few rows by chance, so nearly all must match. A
  // table holds only the ids that training has seen, so a tenth is enough there.
  int64_t found = std::min(listed, rows) * (is_keyed ? 1 : 9) / 10;
  for (size_t column = 0; labels.titles.size() > 1 && column < labels.titles.size(); ++column) {
    if (!IsIdTitle(labels.titles[column]) && (!is_keyed || column > 0)) continue;
    std::vector<uint32_t> records =
        is_keyed ? RecordsById(labels, column, ids) : RecordsByRowNumber(labels, column, rows);
    const int64_t own = std::ssize(records) - std::ranges::count(records, Labels::kNoRecord);
    if (own <= found || (!is_keyed && CountsLinesFromOne(records, own, listed))) continue;
    found = own;
    labels.id_column = column;
    labels.record_of_row = std::move(records);
  }
  if (!labels.id_column) {
    if (is_keyed && labels.note.empty())
      labels.note =
          name + " has no column with the table's ids, so its lines are matched from the top";
    return;
  }
  const std::string by = Quoted(labels.titles[*labels.id_column]);
  labels.note.clear();
  if (found < rows) {
    labels.note =
        fmt::format("{} has {}; its column {} matches {} of {}", name, Counted(listed, "label"), by,
                    FormatCount(found), Counted(rows, "row"));
  } else if (!is_keyed && !std::ranges::is_sorted(labels.record_of_row)) {
    labels.note = fmt::format("{} is joined by its column {}, and not by line", name, by);
  }
  labels.count = rows;
  MoveLabelOffIds(labels);
}

}  // namespace ckptscope
