#include "core/labels/labels.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/numbers.h>

#include "core/base/text.h"
#include "core/labels/records.h"

namespace ckptscope {
namespace {

std::string_view RecordOfRow(const Labels& labels, int64_t row) {
  if (row < 0 || row >= labels.count) return {};
  if (labels.record_of_row.empty()) return labels.records[labels.first_record + row];
  const uint32_t record = labels.record_of_row[row];
  return record != Labels::kNoRecord ? labels.records[record] : std::string_view();
}

}  // namespace

std::string_view Labels::Cell(int64_t row, size_t column) const {
  return CellOf(RecordOfRow(*this, row), column);
}

std::optional<double> Labels::NumberIn(std::string_view cell) const {
  constexpr auto kMissing = std::to_array<std::string_view>(
      {"", "-", "NA", "N/A", "#N/A", "n/a", "null", "NULL", "None"});
  std::string text(Trimmed(cell));
  if (has_decimal_comma) std::ranges::replace(text, ',', '.');
  if (double number = 0; absl::SimpleAtod(text, &number)) return number;
  return std::ranges::count(kMissing, text) > 0 ? std::optional<double>(NAN) : std::nullopt;
}

std::optional<int64_t> Labels::Find(const std::string& label) const {
  std::optional<int64_t> trimmed;
  for (int64_t row = 0; row < count; ++row) {
    const std::string_view own = Of(row);
    if (own == label) return row;
    if (!trimmed && Trimmed(own) == label) trimmed = row;
  }
  return trimmed;
}

TextList Labels::Tokens() const {
  TextList tokens;
  for (int64_t row = 0; row < count; ++row) tokens.Add(Of(row));
  return tokens;
}

std::vector<bool> Labels::Search(std::string_view text, Where where) const {
  const std::string wanted = FoldCase(text);
  std::vector<bool> matches(count);
  for (int64_t row = 0; row < count; ++row) {
    const std::string_view own = where == Where::kLabel ? Of(row) : RecordOfRow(*this, row);
    matches[row] = FoldCase(own).find(wanted) != std::string::npos;
  }
  return matches;
}

}  // namespace ckptscope
