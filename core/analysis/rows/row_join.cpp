#include "core/analysis/rows/row_join.h"

#include <algorithm>

#include "core/analysis/matrix.h"
#include "core/analysis/rows/gather.h"
#include "core/analysis/rows/id_join.h"
#include "core/analysis/scan.h"
#include "core/base/large_arrays.h"
#include "core/base/numbers.h"
#include "core/base/scatter.h"

namespace ckptscope {
namespace {

// Runs are long, so that many of the rows that a run needs from B are close together.
int64_t RowsInRun(const Rows& rows) {
  constexpr int64_t kElementsInRun = 512 << 10;
  return std::max<int64_t>(1, kElementsInRun / std::max<int64_t>(rows.dim(), 8));
}

std::vector<int64_t> RowsOfSide(std::span<const RowPair> pairs, int64_t RowPair::* side) {
  std::vector<int64_t> rows(pairs.size());
  std::ranges::transform(pairs, rows.begin(), side);
  return rows;
}

absl::StatusOr<std::vector<Region>> GatherColumns(const Rows& from,
                                                  const std::vector<Rows::Column>& columns,
                                                  std::span<const int64_t> rows) {
  std::vector<Region> regions(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!from.Has(columns[i])) continue;
    CKPT_ASSIGN_OR_RETURN(regions[i], GatherRows(from.HandleOf(columns[i]), rows));
  }
  return regions;
}

// Copies `rows` from a numeric region that holds `count` rows.
Region RowsWithin(const Region& region, int64_t count, Extent rows) {
  const int64_t bytes = std::ssize(region.numbers) / count;
  return {.dtype = region.dtype,
          .count = region.count / count * rows.length,
          .numbers = {region.numbers.begin() + (rows.start * bytes),
                      region.numbers.begin() + (rows.end() * bytes)}};
}

}  // namespace

absl::StatusOr<RowJoin> RowJoin::Of(const Rows& a, const Rows& b, Repeats repeats,
                                    const Work& work) {
  RowJoin join(a, b);
  if (!a.is_keyed() || !b.is_keyed()) {
    join.common_ = std::min(a.count(), b.count());
    join.only_a_ = a.count() - join.common_;
    join.only_b_ = b.count() - join.common_;
    return join;
  }
  Links links{LargeVector(a.count(), kNoRow), std::vector<bool>(b.count())};
  CKPT_RETURN_IF_ERROR(LinkByIds(a, b, repeats, work, links));
  join.SetLinks(std::move(links));
  return join;
}

absl::Status RowJoin::LinkByIds(const Rows& a, const Rows& b, Repeats repeats, const Work& work,
                                Links& links) {
  ScatterWriter writer;
  const auto link = [&](std::span<const int64_t> in_a, std::span<const int64_t> in_b) {
    if (repeats == Repeats::kLastCounts) {
      for (; in_a.size() > 1; in_a = in_a.subspan(1)) links.partners[in_a.front()] = kOverridden;
      in_b = in_b.last(std::min<size_t>(1, in_b.size()));
    }
    // Pair from the back, because a restore keeps the last row of a repeated id.
    for (size_t i = 1; i <= in_b.size(); ++i) {
      if (i <= in_a.size()) {
        writer.Store(links.partners[in_a[in_a.size() - i]], in_b[in_b.size() - i]);
      } else {
        links.is_only_b[in_b[in_b.size() - i]] = true;
      }
    }
  };
  // Small passes keep the sorted ids well below the size of the result.
  const int64_t rows_per_pass = std::max<int64_t>(64 << 10, std::max(a.count(), b.count()) / 4);
  return JoinIds(a, &b, {work.stop}, link, rows_per_pass);
}

absl::StatusOr<std::optional<RowJoin>> RowJoin::ReusedFor(const Rows& a, const Rows& b,
                                                          const Work& work) const {
  for (const auto& [own, other] : {std::pair(&a_, &a), {&b_, &b}}) {
    if (!own->is_keyed() || !other->is_keyed() || !HaveSameIdChecksums(*own, *other))
      return std::nullopt;
    CKPT_ASSIGN_OR_RETURN(const Difference ids,
                          CompareTensors(own->HandleOf(Rows::Column::kIds),
                                         other->HandleOf(Rows::Column::kIds), {work.stop}));
    if (!ids.is_identical) return std::nullopt;
  }
  RowJoin join = *this;
  join.a_ = a;
  join.b_ = b;
  return join;
}

RowJoin RowJoin::FromOrigins(const Rows& a, const Rows& b, std::span<const int64_t> origins) {
  Links links{LargeVector(a.count(), kNoRow), std::vector(b.count(), true)};
  for (int64_t row = 0; row < std::min(b.count(), std::ssize(origins)); ++row) {
    if (origins[row] < 0 || origins[row] >= a.count()) continue;
    links.partners[origins[row]] = row;
    links.is_only_b[row] = false;
  }
  RowJoin join(a, b);
  join.SetLinks(std::move(links));
  return join;
}

void RowJoin::SetLinks(Links links) {
  common_ = std::ranges::count_if(links.partners, [](int64_t row) { return row >= 0; });
  only_a_ = std::ranges::count(links.partners, kNoRow);
  only_b_ = std::count(links.is_only_b.begin(), links.is_only_b.end(), true);
  links_ = std::make_shared<const Links>(std::move(links));
}

int64_t RowJoin::PartnerOf(int64_t row_of_a) const {
  if (links_) return std::max(links_->partners[row_of_a], kNoRow);
  return row_of_a < common_ ? row_of_a : kNoRow;
}

bool RowJoin::IsOnlyInA(int64_t row_of_a) const {
  return links_ ? links_->partners[row_of_a] == kNoRow : row_of_a >= common_;
}

bool RowJoin::IsOnlyInB(int64_t row_of_b) const {
  return links_ ? links_->is_only_b[row_of_b] : row_of_b >= common_;
}

std::vector<RowPair> RowJoin::Sample(int64_t most) const {
  const int64_t step = CeilDivide(common_, std::max<int64_t>(1, most));
  std::vector<RowPair> pairs;
  for (int64_t row = 0, seen = 0; row < a_.count(); ++row) {
    if (PartnerOf(row) != kNoRow && seen++ % step == 0) pairs.push_back({row, PartnerOf(row)});
  }
  return pairs;
}

std::vector<RowPair> RowJoin::PairsIn(Extent rows_of_a) const {
  std::vector<RowPair> pairs;
  pairs.reserve(rows_of_a.length);
  for (int64_t row = rows_of_a.start; row < rows_of_a.end(); ++row) {
    if (PartnerOf(row) != kNoRow) pairs.push_back({row, PartnerOf(row)});
  }
  return pairs;
}

std::vector<int64_t> RowJoin::PartnersIn(Extent rows_of_a) const {
  std::vector<int64_t> partners;
  ReserveLarge(partners, rows_of_a.length);
  for (int64_t row = rows_of_a.start; row < rows_of_a.end(); ++row) {
    if (PartnerOf(row) != kNoRow) partners.push_back(PartnerOf(row));
  }
  return partners;
}

absl::Status RowJoin::ForEachRun(
    const std::vector<Rows::Column>& columns, const Work& work,
    absl::FunctionRef<absl::StatusOr<MergeStep>(const JoinedRun&)> body) const {
  work.Expect(a_.count());
  const TensorInfo& of_b = b_.InfoOf(columns.front());
  const int64_t run = RowsInRun(a_);
  // A batch is a whole number of runs, so that sums are the same with and without batching.
  const int64_t batch_rows = RowsInBatch(of_b) / run * run;
  if (!links_ || batch_rows <= run || !IsNumeric(of_b.dtype))
    return ForEachRunIn({0, a_.count()}, {}, columns, work, body);

  const auto batches = Division::OfSize({0, a_.count()}, batch_rows);
  for (int64_t number = 0; number < batches.count(); ++number) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const Extent batch = batches.Part(number);
    std::vector<Region> gathered;
    if (AreScattered(of_b, PartnersIn({batch.start, std::min(run, batch.length)}))) {
      CKPT_ASSIGN_OR_RETURN(gathered, GatherColumns(b_, columns, PartnersIn(batch)));
    }
    CKPT_RETURN_IF_ERROR(ForEachRunIn(batch, gathered, columns, work, body));
  }
  return absl::OkStatus();
}

// `gathered` has B's columns for the whole batch; if it is empty, each run reads its own.
absl::Status RowJoin::ForEachRunIn(
    Extent batch, std::span<const Region> gathered, const std::vector<Rows::Column>& columns,
    const Work& work, absl::FunctionRef<absl::StatusOr<MergeStep>(const JoinedRun&)> body) const {
  const auto runs = Division::OfSize(batch, RowsInRun(a_));
  std::vector<int64_t> pairs_before = {0};
  for (int64_t number = 0; !gathered.empty() && number < runs.count(); ++number)
    pairs_before.push_back(pairs_before.back() + std::ssize(PartnersIn(runs.Part(number))));

  return ParallelReduce(runs.count(), [&](size_t number) -> absl::StatusOr<MergeStep> {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const Extent rows = runs.Part(static_cast<int64_t>(number));
    work.Advance(rows.length);
    const std::vector<RowPair> pairs = PairsIn(rows);
    if (pairs.empty()) return [] {};
    JoinedRun run{pairs};
    CKPT_ASSIGN_OR_RETURN(run.a,
                          GatherRows(a_.HandleOf(columns.front()), RowsOfSide(pairs, &RowPair::a)));
    if (gathered.empty()) {
      CKPT_ASSIGN_OR_RETURN(run.b, GatherColumns(b_, columns, RowsOfSide(pairs, &RowPair::b)));
    }
    for (const Region& column : gathered)
      run.b.push_back(
          RowsWithin(column, pairs_before.back(), {pairs_before[number], std::ssize(pairs)}));
    return body(run);
  });
}

absl::StatusOr<std::pair<Region, Region>> RowJoin::Read(Rows::Column column,
                                                        std::span<const RowPair> rows) const {
  CKPT_ASSIGN_OR_RETURN(Region of_a,
                        GatherRows(a_.HandleOf(column), RowsOfSide(rows, &RowPair::a)));
  CKPT_ASSIGN_OR_RETURN(Region of_b,
                        GatherRows(b_.HandleOf(column), RowsOfSide(rows, &RowPair::b)));
  return std::pair(std::move(of_a), std::move(of_b));
}

absl::StatusOr<Difference> CompareColumn(const RowJoin& join, Rows::Column column,
                                         const Work& work) {
  Difference whole;
  CKPT_RETURN_IF_ERROR(
      join.ForEachRun({column}, work, [&](const JoinedRun& run) -> absl::StatusOr<MergeStep> {
        const Region& a = run.a;
        const Region& b = run.b.front();
        Difference part{.is_identical = std::ranges::equal(a.strings, b.strings, {},
                                                           &StringValue::head, &StringValue::head)};
        if (IsNumeric(a.dtype) && IsNumeric(b.dtype))
          part.Add(a.dtype, a.numbers, b.dtype, b.numbers);
        return [&whole, part] { whole.Add(part); };
      }));
  return whole;
}

}  // namespace ckptscope
