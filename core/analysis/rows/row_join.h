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

// Some common rows, with the columns that were asked for.
struct JoinedRun {
  std::span<const RowPair> rows;
  Region a;               // The first column.
  std::vector<Region> b;  // Each column; empty where B lacks it.
};

// Which row of B answers to each row of A. It holds eight bytes for an id, and no values. Cheap to
// copy, and safe to share between threads.
class RowJoin {
 public:
  static constexpr int64_t kNoRow = -1;

  // Of rows that share an id, a restore keeps the last.
  enum class Repeats : std::uint8_t { kLastCounts, kAllCount };

  // By id if both have ids, and else by row number.
  static absl::StatusOr<RowJoin> Of(const Rows& a, const Rows& b, Repeats repeats,
                                    const Work& work);
  // `origins` has a row of A, or kNoRow, for each of B's first rows.
  static RowJoin FromOrigins(const Rows& a, const Rows& b, std::span<const int64_t> origins);

  // The same links for two other tables, if they have the same ids in the same order.
  absl::StatusOr<std::optional<RowJoin>> ReusedFor(const Rows& a, const Rows& b,
                                                   const Work& work) const;

  const Rows& a() const { return a_; }
  const Rows& b() const { return b_; }
  int64_t common() const { return common_; }
  int64_t only_a() const { return only_a_; }
  int64_t only_b() const { return only_b_; }
  int64_t PartnerOf(int64_t row_of_a) const;

  // Up to `most` of them, after the first `skipped`, in stored order.
  std::vector<RowPair> ListCommon(int64_t skipped, int64_t most) const;
  std::vector<int64_t> ListOnlyA(int64_t skipped, int64_t most) const;
  std::vector<int64_t> ListOnlyB(int64_t skipped, int64_t most) const;
  // At most `most` common rows, at even steps.
  std::vector<RowPair> Sample(int64_t most) const;

  // Runs `body` on the common rows, few enough at a time to read, on every core, and the steps that
  // it returns in order. Both must have the first of `columns`.
  absl::Status ForEachRun(
      const std::vector<Rows::Column>& columns, const Work& work,
      absl::FunctionRef<absl::StatusOr<MergeStep>(const JoinedRun&)> body) const;
  // One column of both, for those rows in their order.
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

// Of the common rows. Both must have the column, with rows of one size.
absl::StatusOr<Difference> CompareColumn(const RowJoin& join, Rows::Column column,
                                         const Work& work);

}  // namespace ckptscope
