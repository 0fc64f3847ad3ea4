#pragma once

#include <memory>
#include <vector>

#include "core/analysis/rows/row_join.h"
#include "core/compare/alignment.h"
#include "core/compare/comparison.h"

namespace ckptscope {

// The rows that are explored: those of one embedding, or those of A and B side by side. A row of
// the set may be missing on one side. Immutable and thread-safe.
class RowSet {
 public:
  static constexpr int64_t kAllRows = INT64_MAX;

  struct Side {
    std::shared_ptr<const Model> model;
    VariableId variable{};
    Rows rows;
    std::vector<int64_t> stored;  // For each row of the set. Empty if the numbers are the same.
  };

  // Above `most` rows, these take an evenly spaced sample.
  static RowSet Of(std::shared_ptr<const Model> model, VariableId variable,
                   int64_t most = kAllRows);
  // A sample also has the rows that moved most.
  static absl::StatusOr<RowSet> Of(const Comparison& comparison, size_t pair, const RowJoin& join,
                                   std::optional<Alignment> alignment, int64_t most,
                                   const Work& work);

  int64_t size() const { return size_; }
  int64_t dim() const { return sides_.front().rows.dim(); }
  // How many rows there were to choose from.
  int64_t population() const { return population_; }
  std::span<const Side> sides() const { return sides_; }
  bool is_pair() const { return sides_.size() == 2; }
  const std::optional<Alignment>& alignment() const { return alignment_; }

  // RowJoin::kNoRow if that side lacks the row.
  int64_t StoredRow(size_t side, int64_t row) const {
    return sides_[side].stored.empty() ? row : sides_[side].stored[row];
  }
  std::vector<int64_t> StoredRows(size_t side, std::span<const int64_t> rows) const;
  bool Has(size_t side, int64_t row) const { return StoredRow(side, row) != RowJoin::kNoRow; }
  // The side that names the row: A, unless only B has it.
  size_t HomeOf(int64_t row) const { return Has(0, row) ? 0 : 1; }

  // The rows' values, one row after another. B is aligned, and a missing row is NaN.
  absl::StatusOr<std::vector<double>> Read(size_t side, std::span<const int64_t> rows) const;
  // At most `most` evenly spaced rows.
  std::vector<int64_t> Sample(int64_t most) const;
  // Calls `body` in parallel on runs of rows that are short enough for Read. It advances `work` by
  // one for each row.
  absl::Status ForEachRun(const Work& work,
                          absl::FunctionRef<absl::Status(std::span<const int64_t>)> body) const;

 private:
  std::vector<Side> sides_;
  std::optional<Alignment> alignment_;
  int64_t size_ = 0;
  int64_t population_ = 0;
};

using RowSetPtr = std::shared_ptr<const RowSet>;

// Reads a column at the given stored rows, with NaN for RowJoin::kNoRow.
absl::StatusOr<std::vector<double>> GatherNumbers(const Rows& from, Rows::Column column,
                                                  std::span<const int64_t> stored);

}  // namespace ckptscope
