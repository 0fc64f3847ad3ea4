#include "core/analysis/id_join.h"

#include <algorithm>

#include "core/base/numbers.h"

namespace ckptscope {
namespace {

using IdAndRow = std::pair<int64_t, int64_t>;

// Ids often share their low digits, so they are mixed first.
int64_t PassOf(int64_t id, int64_t passes) {
  return static_cast<int64_t>((static_cast<uint64_t>(id) * 0x9E3779B97F4A7C15) >> 33) % passes;
}

absl::StatusOr<std::vector<IdAndRow>> SortedShare(const Rows* rows, int64_t pass, int64_t passes,
                                                  const Work& work) {
  std::vector<IdAndRow> share;
  if (rows == nullptr) return share;
  CKPT_RETURN_IF_ERROR(rows->ForEachRun(false, work, [&](Extent run) -> absl::StatusOr<MergeStep> {
    CKPT_ASSIGN_OR_RETURN(const std::vector<int64_t> ids,
                          rows->IntegersOf(Rows::Column::kIds, run));
    std::vector<IdAndRow> found;
    for (int64_t i = 0; i < run.length; ++i) {
      if (PassOf(ids[i], passes) == pass) found.emplace_back(ids[i], run.start + i);
    }
    return [&share, found = std::move(found)] {
      share.insert(share.end(), found.begin(), found.end());
    };
  }));
  std::ranges::sort(share);
  return share;
}

void TakeRowsOf(int64_t id, std::span<const IdAndRow>& sorted, std::vector<int64_t>& rows) {
  rows.clear();
  for (; !sorted.empty() && sorted.front().first == id; sorted = sorted.subspan(1))
    rows.push_back(sorted.front().second);
}

}  // namespace

absl::Status JoinIds(const Rows& a, const Rows* b, const Work& work, IdGroupVisitor visit,
                     int64_t rows_per_pass) {
  const int64_t passes =
      CeilDivide(std::max(a.count(), b != nullptr ? b->count() : 0), rows_per_pass);
  std::vector<int64_t> in_a;
  std::vector<int64_t> in_b;
  for (int64_t pass = 0; pass < passes; ++pass) {
    CKPT_ASSIGN_OR_RETURN(const std::vector<IdAndRow> all_a, SortedShare(&a, pass, passes, work));
    CKPT_ASSIGN_OR_RETURN(const std::vector<IdAndRow> all_b, SortedShare(b, pass, passes, work));
    std::span<const IdAndRow> left(all_a);
    std::span<const IdAndRow> right(all_b);
    while (!left.empty() || !right.empty()) {
      const int64_t id = std::min(left.empty() ? INT64_MAX : left.front().first,
                                  right.empty() ? INT64_MAX : right.front().first);
      TakeRowsOf(id, left, in_a);
      TakeRowsOf(id, right, in_b);
      visit(in_a, in_b);
    }
  }
  return absl::OkStatus();
}

bool HaveSameIdChecksums(const Rows& a, const Rows& b) {
  const TensorInfo& ids = a.InfoOf(Rows::Column::kIds);
  if (ids.slices != b.InfoOf(Rows::Column::kIds).slices) return false;
  const auto crc_of = [](const Rows& rows, size_t slice) {
    return rows.columns()->StoredCrc({rows.TensorOf(Rows::Column::kIds).value(), slice});
  };
  for (size_t slice = 0; slice < ids.slices.size(); ++slice) {
    if (!crc_of(a, slice) || crc_of(a, slice) != crc_of(b, slice)) return false;
  }
  return true;
}

}  // namespace ckptscope
