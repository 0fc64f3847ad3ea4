#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/text_list.h"

namespace ckptscope {

// What a label file says about each row of a matrix or a keyed table. It keeps the file's text, and
// four bytes for each line.
struct Labels {
  static constexpr uint32_t kNoRecord = UINT32_MAX;

  std::filesystem::path path;
  std::string note;  // What a person should know, such as that there are more labels than rows.
  std::vector<std::string> titles;  // Of the file's columns.
  size_t label_column = 0;
  std::optional<size_t> id_column;  // Set if the rows are joined by this column.
  bool has_decimal_comma = false;

  TextList records;
  size_t first_record = 0;
  int64_t count = 0;                    // The rows from here on have no record.
  std::vector<uint32_t> record_of_row;  // Empty if the records are in the order of the rows.

  // These are empty for a row that the file lacks.
  std::string_view Cell(int64_t row, size_t column) const;
  std::string_view Of(int64_t row) const { return Cell(row, label_column); }
  // NaN for a cell that is empty or says "NA", and nullopt for other text.
  std::optional<double> NumberIn(std::string_view cell) const;
  // Failing an exact match, white space around a label is overlooked.
  std::optional<int64_t> Find(const std::string& label) const;
  // The label of each row.
  TextList Tokens() const;

  enum class Where : std::uint8_t { kLabel, kAnyColumn };
  // For each row below `count`, whether it contains `text`, in any case.
  std::vector<bool> Search(std::string_view text, Where where) const;
};

using LabelsPtr = std::shared_ptr<const Labels>;

}  // namespace ckptscope
