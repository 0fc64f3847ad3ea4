#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/analysis/rows/rows.h"
#include "core/analysis/statistics/difference.h"
#include "core/tensor/region.h"

namespace ckptscope {

struct RowPair {
  int64_t a = 0;
  int64_t b = 0;
};

// Some rows that both tables have, with the requested columns.
struct JoinedRun {
  std::span<const RowPair> rows;
  Region a;               // A's values of the first column.
  std::vector<Region> b;  // B's values of each column; empty where B lacks the column.
};

// Maps each row of A to its row in B. A join stores eight bytes per id, and no values. It is cheap
// to copy and thread-safe.
class RowJoin {
 public:
  static constexpr int64_t kNoRow = -1;

  // How to treat rows with the same id. A restore keeps only the last row.
  enum class Repeats : std::uint8_t { kLastCounts, kAllCount };

  // Joins by id if both sides have ids, and otherwise by row number.
  static absl::StatusOr<RowJoin> Of(const Rows& a, const Rows& b, Repeats repeats,
                                    const Work& work);
  // `origins[i]` is the row of A that matches row i of B, or kNoRow. It may be shorter than B.
  static RowJoin FromOrigins(const Rows& a, const Rows& b, std::span<const int64_t> origins);

  // Reuses this join for two other tables, if they have the same ids in the same order.
  absl::StatusOr<std::optional<RowJoin>> ReusedFor(const Rows& a, const Rows& b,
                                                   const Work& work) const;

  const Rows& a() const { return a_; }
  const Rows& b() const { return b_; }
  int64_t common() const { return common_; }
  int64_t only_a() const { return only_a_; }
  int64_t only_b() const { return only_b_; }
  int64_t PartnerOf(int64_t row_of_a) const;

  bool IsOnlyInA(int64_t row_of_a) const;
  bool IsOnlyInB(int64_t row_of_b) const;
  // Returns at most `most` evenly spaced common rows.
  std::vector<RowPair> Sample(int64_t most) const;

  // Calls `body` on runs of common rows, in parallel, and runs the returned merge steps in order.
  // Both tables must have the first of `columns`.
  absl::Status ForEachRun(
      const std::vector<Rows::Column>& columns, const Work& work,
      absl::FunctionRef<absl::StatusOr<MergeStep>(const JoinedRun&)> body) const;
  // Reads one column from both tables, for `rows` in the given order.
  absl::StatusOr<std::pair<Region, Region>> Read(Rows::Column column,
                                                 std::span<const RowPair> rows) const;

 private:
  static constexpr int64_t kOverridden = -2;
  struct Links {
    std::vector<int64_t> partners;  // For each row of A.
    std::vector<bool> is_only_b;
  };

  RowJoin(Rows a, Rows b) : a_(std::move(a)), b_(std::move(b)) {}
  static absl::Status LinkByIds(const Rows& a, const Rows& b, Repeats repeats, const Work& work,
                                Links& links);
  void SetLinks(Links links);
  std::vector<RowPair> PairsIn(Extent rows_of_a) const;
  std::vector<int64_t> PartnersIn(Extent rows_of_a) const;
  absl::Status ForEachRunIn(
      Extent batch, std::span<const Region> gathered, const std::vector<Rows::Column>& columns,
      const Work& work, absl::FunctionRef<absl::StatusOr<MergeStep>(const JoinedRun&)> body) const;

  Rows a_;
  Rows b_;
  std::shared_ptr<const Links> links_;  // Null if rows join by their numbers.
  int64_t common_ = 0;
  int64_t only_a_ = 0;
  int64_t only_b_ = 0;
};

// Compares one column over the common rows. Both tables must have the column, with equal row sizes.
absl::StatusOr<Difference> CompareColumn(const RowJoin& join, Rows::Column column,
                                         const Work& work);

}  // namespace ckptscope
