#include "core/analysis/row_join.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include <hwy/contrib/sort/vqsort.h>

#include "core/analysis/id_join.h"
#include "core/analysis/matrix.h"
#include "core/analysis/scan.h"
#include "core/base/numbers.h"

namespace ckptscope {
namespace {

std::vector<int64_t> ListWhere(int64_t count, int64_t skipped, int64_t most, auto holds) {
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < count && std::ssize(rows) < most; ++row) {
    if (holds(row) && skipped-- <= 0) rows.push_back(row);
  }
  return rows;
}

// The positions of `numbers`, which are not negative, from that of the least.
std::vector<size_t> RisingOrder(std::span<const int64_t> numbers) {
  std::vector<size_t> order(numbers.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::is_sorted(numbers)) return order;
  const auto position_bits = std::bit_width(numbers.size());
  if (std::ranges::max(numbers) >> (64 - position_bits) != 0) {
    std::ranges::sort(order, {}, [&](size_t i) { return numbers[i]; });
    return order;
  }
  // Plain integers sort many times faster.
  for (size_t& each : order) each |= static_cast<size_t>(numbers[each]) << position_bits;
  thread_local const hwy::Sorter kSorter;
  kSorter(order.data(), order.size(), hwy::SortAscending());
  for (size_t& each : order) each &= (size_t{1} << position_bits) - 1;
  return order;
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
  Links links{std::vector(a.count(), kNoRow), std::vector<bool>(b.count())};
  // Small passes keep the sorted ids well below the size of the result.
  const int64_t rows_per_pass = std::max<int64_t>(64 << 10, std::max(a.count(), b.count()) / 4);
  const auto link = [&](std::span<const int64_t> in_a, std::span<const int64_t> in_b) {
    if (repeats == Repeats::kLastCounts) {
      for (; in_a.size() > 1; in_a = in_a.subspan(1)) links.partners[in_a.front()] = kOverridden;
      in_b = in_b.last(std::min<size_t>(1, in_b.size()));
    }
    // From the back, so that the rows which a restore keeps stand against each other.
    for (size_t i = 1; i <= in_b.size(); ++i) {
      if (i <= in_a.size()) {
        links.partners[in_a[in_a.size() - i]] = in_b[in_b.size() - i];
      } else {
        links.is_only_b[in_b[in_b.size() - i]] = true;
      }
    }
  };
  CKPT_RETURN_IF_ERROR(JoinIds(a, &b, {work.stop}, link, rows_per_pass));
  join.SetLinks(std::move(links));
  return join;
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
  Links links{std::vector(a.count(), kNoRow), std::vector(b.count(), true)};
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

std::vector<RowPair> RowJoin::ListCommon(int64_t skipped, int64_t most) const {
  const std::vector<int64_t> rows =
      ListWhere(a_.count(), skipped, most, [&](int64_t row) { return PartnerOf(row) != kNoRow; });
  std::vector<RowPair> pairs(rows.size());
  std::ranges::transform(rows, pairs.begin(),
                         [&](int64_t row) { return RowPair{row, PartnerOf(row)}; });
  return pairs;
}

std::vector<int64_t> RowJoin::ListOnlyA(int64_t skipped, int64_t most) const {
  return ListWhere(a_.count(), skipped, most, [&](int64_t row) {
    return links_ ? links_->partners[row] == kNoRow : row >= common_;
  });
}

std::vector<int64_t> RowJoin::ListOnlyB(int64_t skipped, int64_t most) const {
  return ListWhere(b_.count(), skipped, most, [&](int64_t row) -> bool {
    return links_ ? links_->is_only_b[row] : row >= common_;
  });
}

std::vector<RowPair> RowJoin::Sample(int64_t most) const {
  const int64_t step = CeilDivide(common_, std::max<int64_t>(1, most));
  std::vector<RowPair> pairs;
  for (int64_t row = 0, seen = 0; row < a_.count(); ++row) {
    if (PartnerOf(row) != kNoRow && seen++ % step == 0) pairs.push_back({row, PartnerOf(row)});
  }
  return pairs;
}

absl::Status RowJoin::ForEachRun(
    const Work& work,
    absl::FunctionRef<absl::StatusOr<MergeStep>(std::span<const RowPair>)> body) const {
  // Long, so that many of the rows that it needs of B lie close together.
  constexpr int64_t kElementsInRun = 512 << 10;
  const auto runs = Division::OfSize(
      {0, a_.count()}, std::max<int64_t>(1, kElementsInRun / std::max<int64_t>(a_.dim(), 8)));
  work.Expect(a_.count());
  return ParallelReduce(runs.count(), [&](size_t number) -> absl::StatusOr<MergeStep> {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const Extent run = runs.Part(static_cast<int64_t>(number));
    work.Advance(run.length);
    std::vector<RowPair> pairs;
    pairs.reserve(run.length);
    for (int64_t row = run.start; row < run.end(); ++row) {
      if (PartnerOf(row) != kNoRow) pairs.push_back({row, PartnerOf(row)});
    }
    if (pairs.empty()) return [] {};
    return body(pairs);
  });
}

absl::StatusOr<std::pair<Region, Region>> RowJoin::Read(Rows::Column column,
                                                        std::span<const RowPair> rows) const {
  std::vector<int64_t> numbers(rows.size());
  std::ranges::transform(rows, numbers.begin(), &RowPair::a);
  CKPT_ASSIGN_OR_RETURN(Region of_a, GatherRows(a_, column, numbers));
  std::ranges::transform(rows, numbers.begin(), &RowPair::b);
  CKPT_ASSIGN_OR_RETURN(Region of_b, GatherRows(b_, column, numbers));
  return std::pair(std::move(of_a), std::move(of_b));
}

absl::StatusOr<Region> GatherRows(const Rows& rows, Rows::Column column,
                                  std::span<const int64_t> numbers) {
  const TensorInfo& info = rows.InfoOf(column);
  const int64_t size = ElementCount(RowsBox(info.shape, {0, 1}));
  const int64_t bytes = size * WidthOf(info.dtype);
  Region gathered{.dtype = info.dtype, .count = std::ssize(numbers) * size};
  gathered.numbers.resize(numbers.size() * bytes);
  if (bytes == 0) gathered.strings.resize(gathered.count);
  const std::vector<size_t> order = RisingOrder(numbers);

  // Rows that lie close together share a read.
  const int64_t widest_gap = 1 + (4096 / std::max<int64_t>(bytes, 64));
  const int64_t longest_read = 1 + ((256 << 10) / std::max<int64_t>(bytes, 64));
  for (std::span<const size_t> rest = order; !rest.empty();) {
    const int64_t first = numbers[rest.front()];
    size_t count = 1;
    while (count < rest.size() && numbers[rest[count]] - numbers[rest[count - 1]] <= widest_gap &&
           numbers[rest[count]] - first < longest_read)
      ++count;
    CKPT_ASSIGN_OR_RETURN(
        const Region read,
        ReadRegion(*rows.columns(), rows.TensorOf(column).value(),
                   RowsBox(info.shape, {first, numbers[rest[count - 1]] - first + 1})));
    for (const size_t i : rest.first(count)) {
      if (bytes > 0) {
        std::memcpy(&gathered.numbers[i * bytes], &read.numbers[(numbers[i] - first) * bytes],
                    bytes);
      } else {
        std::copy_n(read.strings.begin() + ((numbers[i] - first) * size), size,
                    gathered.strings.begin() + (static_cast<int64_t>(i) * size));
      }
    }
    rest = rest.subspan(count);
  }
  return gathered;
}

absl::StatusOr<Difference> CompareColumn(const RowJoin& join, Rows::Column column,
                                         const Work& work) {
  Difference whole;
  CKPT_RETURN_IF_ERROR(
      join.ForEachRun(work, [&](std::span<const RowPair> rows) -> absl::StatusOr<MergeStep> {
        CKPT_ASSIGN_OR_RETURN(const auto both, join.Read(column, rows));
        const auto& [a, b] = both;
        Difference part{.is_identical = std::ranges::equal(a.strings, b.strings, {},
                                                           &StringValue::head, &StringValue::head)};
        if (IsNumeric(a.dtype) && IsNumeric(b.dtype))
          part.Add(a.dtype, a.numbers, b.dtype, b.numbers);
        return [&whole, part] { whole.Add(part); };
      }));
  return whole;
}

}  // namespace ckptscope
