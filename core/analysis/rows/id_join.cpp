#include "core/analysis/rows/id_join.h"

#include <algorithm>
#include <array>
#include <utility>

#include <hwy/contrib/sort/vqsort.h>

#include "core/base/large_arrays.h"
#include "core/base/numbers.h"

namespace ckptscope {
namespace {

// The id is the high half and the row is the low half, so one sort orders by id and then by row.
using IdAndRow = hwy::uint128_t;

// Ids often share their low digits, so hash them first.
bool IsInPass(int64_t id, int64_t pass, int64_t passes) {
  const uint64_t mixed = (static_cast<uint64_t>(id) * 0x9E3779B97F4A7C15) >> 32;
  return std::cmp_equal((mixed * passes) >> 32, pass);
}

absl::Status SortIdsOfPass(const Rows* rows, int64_t pass, int64_t passes, const Work& work,
                           std::vector<IdAndRow>& share) {
  share.clear();
  if (rows == nullptr) return absl::OkStatus();
  ReserveLarge(share, std::min(rows->count(), rows->count() / passes * 33 / 32));
  CKPT_RETURN_IF_ERROR(rows->ForEachRun(false, work, [&](Extent run) -> absl::StatusOr<MergeStep> {
    CKPT_ASSIGN_OR_RETURN(std::vector<int64_t> ids, rows->IntegersOf(Rows::Column::kIds, run));
    // Write every position, but advance only on a match. A branch would often be mispredicted.
    std::vector<uint32_t> places(ids.size());
    size_t found = 0;
    for (uint32_t i = 0; i < ids.size(); ++i) {
      places[found] = i;
      found += IsInPass(ids[i], pass, passes) ? 1 : 0;
    }
    places.resize(found);
    return [&share, run, ids = std::move(ids), places = std::move(places)] {
      for (const uint32_t place : places)
        share.push_back({.lo = static_cast<uint64_t>(run.start + place),
                         .hi = static_cast<uint64_t>(ids[place])});
    };
  }));
  hwy::Sorter()(share.data(), share.size(), hwy::SortAscending());
  return absl::OkStatus();
}

void TakeRowsOf(uint64_t id, std::span<const IdAndRow>& sorted, std::vector<int64_t>& rows) {
  rows.clear();
  for (; !sorted.empty() && sorted.front().hi == id; sorted = sorted.subspan(1))
    rows.push_back(static_cast<int64_t>(sorted.front().lo));
}

}  // namespace

absl::Status JoinIds(const Rows& a, const Rows* b, const Work& work, IdGroupVisitor visit,
                     int64_t rows_per_pass) {
  // Every pass reads all the ids, so limit the passes and let memory use grow instead.
  constexpr int64_t kMostPasses = 10;
  const int64_t passes = std::min(
      kMostPasses, CeilDivide(std::max(a.count(), b != nullptr ? b->count() : 0), rows_per_pass));
  std::array<std::vector<IdAndRow>, 2> shares;
  std::vector<int64_t> in_a;
  std::vector<int64_t> in_b;
  for (int64_t pass = 0; pass < passes; ++pass) {
    CKPT_RETURN_IF_ERROR(ParallelReduce(2, [&](size_t side) -> absl::StatusOr<MergeStep> {
      CKPT_RETURN_IF_ERROR(SortIdsOfPass(side == 0 ? &a : b, pass, passes, work, shares.at(side)));
      return [] {};
    }));
    std::span<const IdAndRow> left(shares[0]);
    std::span<const IdAndRow> right(shares[1]);
    while (!left.empty() || !right.empty()) {
      const uint64_t id = std::min(left.empty() ? UINT64_MAX : left.front().hi,
                                   right.empty() ? UINT64_MAX : right.front().hi);
      TakeRowsOf(id, left, in_a);
      TakeRowsOf(id, right, in_b);
      visit(in_a, in_b);
    }
  }
  return absl::OkStatus();
}

bool HaveSameIdChecksums(const Rows& a, const Rows& b) {
  return HaveSameChecksums(a.HandleOf(Rows::Column::kIds), b.HandleOf(Rows::Column::kIds)) == true;
}

}  // namespace ckptscope
