#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/embeddings/row_set.h"
#include "core/labels/labels.h"

namespace ckptscope {

// One fact about every row of a set. It has numbers, groups or both, unless it is only text.
struct RowColumn {
  enum class Source : std::uint8_t { kId, kLabel, kFile, kUsage, kValues, kOptimizer };
  static constexpr uint32_t kNoGroup = UINT32_MAX;

  std::string name;  // For a CSV file and the command line.
  std::string title;
  Source source = Source::kValues;
  // NaN where a row has none. Infinity stands for a figure of values that are not finite.
  std::vector<double> numbers;
  std::vector<uint32_t> groups;
  std::vector<std::string> group_names;
  // Where the text is, in the label file of each side.
  std::array<std::optional<size_t>, 2> file_columns;

  bool has_numbers() const { return !numbers.empty(); }
  bool has_groups() const { return !group_names.empty(); }
};

// The groups of the column "state", in order.
enum class TrainingState : std::uint8_t { kTrained, kStale, kNeverTrained };

// All that is known about each row of a set. Reading a cell never touches the disk.
struct RowTable {
  RowSetPtr set;
  std::array<LabelsPtr, 2> labels;  // Either may be null.
  TextList ids;                     // Empty if the ids are row numbers.
  std::vector<RowColumn> columns;   // The first is the id.

  int64_t size() const { return set->size(); }
  // Null if there is no column of that name.
  const RowColumn* Find(std::string_view name) const;
  // The column of a side's TrainingState, or null if it has no Adam.
  const RowColumn* StatesOf(size_t side) const;
  size_t IndexOf(const RowColumn& column) const { return &column - columns.data(); }

  std::string IdOf(int64_t row) const;
  // The label, or else the id.
  std::string NameOf(int64_t row) const;
  // A cell of a column that comes from the label files.
  std::string_view FileCell(int64_t row, const RowColumn& column) const;
  std::string TextOf(int64_t row, const RowColumn& column, Precision precision) const;
};

using RowTablePtr = std::shared_ptr<const RowTable>;

// Reads the weights and their slots once. A pair gets the columns "l2" and "cosine", and "_a" and
// "_b" after the names that each side has.
absl::StatusOr<RowTable> MeasureRows(RowSetPtr set, std::array<LabelsPtr, 2> labels,
                                     const Work& work = {});

}  // namespace ckptscope
