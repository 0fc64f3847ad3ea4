#include "core/analysis/rows/row_ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/wide_sum.h"

namespace ckptscope {
namespace {

using Column = Rows::Column;
using Ranks = std::vector<RowRank>;

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

bool IsListed(const RowPageRequest& request, int64_t row) {
  return !request.matches || (row < std::ssize(*request.matches) && (*request.matches)[row]);
}

// Returns the requested page of the ranks that `rank_run` computes, sorted.
absl::StatusOr<Ranks> First(const Rows& rows, bool reads_values, const RowPageRequest& page,
                            const Work& work,
                            absl::FunctionRef<absl::StatusOr<Ranks>(Extent)> rank_run) {
  const auto before = [&](const RowRank& a, const RowRank& b) {
    return page.descending ? b < a : a < b;
  };
  const auto keep_first = [&](Ranks& ranks) {
    if (ranks.size() <= page.size) return;
    std::ranges::nth_element(ranks, ranks.begin() + static_cast<ptrdiff_t>(page.size), before);
    ranks.resize(page.size);
  };
  Ranks best;
  CKPT_RETURN_IF_ERROR(
      rows.ForEachRun(reads_values, work, [&](Extent run) -> absl::StatusOr<MergeStep> {
        CKPT_ASSIGN_OR_RETURN(Ranks ranks, rank_run(run));
        std::erase_if(ranks, [&](const RowRank& rank) {
          return !IsListed(page, rank.row) || (page.after && !before(*page.after, rank));
        });
        keep_first(ranks);
        return [&, found = Ranks(ranks)] {
          best.insert(best.end(), found.begin(), found.end());
          keep_first(best);
        };
      }));
  std::ranges::sort(best, before);
  return best;
}

absl::Status RankByIntegers(const Rows& rows, RowOrder order, Extent run, Ranks& ranks) {
  Column column = order == RowOrder::kVersion ? Column::kVersions : Column::kFreqs;
  if (order == RowOrder::kId) column = Column::kIds;
  CKPT_ASSIGN_OR_RETURN(const std::vector<int64_t> numbers, rows.IntegersOf(column, run));
  const bool is_unsigned = rows.InfoOf(column).dtype == DType::kUInt64;
  for (int64_t i = 0; i < run.length; ++i)
    ranks[i].number =
        is_unsigned ? static_cast<long double>(static_cast<uint64_t>(numbers[i])) : numbers[i];
  return absl::OkStatus();
}

absl::StatusOr<Ranks> RankRun(const Rows& rows, const RowPageRequest& request, Extent run) {
  Ranks ranks(run.length);
  for (int64_t i = 0; i < run.length; ++i) ranks[i].row = run.start + i;
  if (request.order == RowOrder::kNorm) {
    CKPT_ASSIGN_OR_RETURN(const RowBlock block, rows.Read(run));
    for (RowRank& rank : ranks) {
      const double norm = NormOf(block.Row(rank.row));
      rank.number = std::isnan(norm) ? HUGE_VAL : norm;
    }
  } else if (request.order == RowOrder::kLabel) {
    for (RowRank& rank : ranks) rank.text = request.labels ? request.labels->Of(rank.row) : "";
  } else if (request.order == RowOrder::kId && rows.has_text_ids()) {
    CKPT_ASSIGN_OR_RETURN(std::vector<std::string> ids, rows.IdsOf(run));
    for (int64_t i = 0; i < run.length; ++i) ranks[i].text = std::move(ids[i]);
  } else {
    CKPT_RETURN_IF_ERROR(RankByIntegers(rows, request.order, run, ranks));
  }
  return ranks;
}

// In stored order, a page needs no search.
Ranks StoredPage(int64_t count, const RowPageRequest& request) {
  const int64_t step = request.descending ? -1 : 1;
  const int64_t edge = request.descending ? count - 1 : 0;
  Ranks ranks;
  for (int64_t row = request.after ? request.after->row + step : edge;
       row >= 0 && row < count && ranks.size() < request.size; row += step) {
    if (IsListed(request, row)) ranks.push_back({.row = row});
  }
  return ranks;
}

}  // namespace

absl::StatusOr<RowSummary> SummarizeRow(const Rows& rows, int64_t row) {
  CKPT_ASSIGN_OR_RETURN(const RowBlock block, rows.Read({row, 1}));
  RowSummary summary{.row = row, .norm = NormOf(block.values)};
  CKPT_ASSIGN_OR_RETURN(summary.id, rows.IdOf(row));
  for (const auto& [column, field] :
       {std::pair(Column::kVersions, &summary.version), {Column::kFreqs, &summary.frequency}}) {
    if (!rows.Has(column)) continue;
    CKPT_ASSIGN_OR_RETURN(const std::vector<int64_t> numbers, rows.IntegersOf(column, {row, 1}));
    *field = numbers.front();
  }
  return summary;
}

absl::StatusOr<RowPage> ListRows(const Rows& rows, const RowPageRequest& request,
                                 const Work& work) {
  const bool is_stored_order =
      request.order == RowOrder::kStored || (request.order == RowOrder::kId && !rows.is_keyed());
  const auto rank_run = [&](Extent run) { return RankRun(rows, request, run); };
  CKPT_ASSIGN_OR_RETURN(
      const Ranks ranks,
      is_stored_order ? StoredPage(rows.count(), request)
                      : First(rows, request.order == RowOrder::kNorm, request, work, rank_run));
  RowPage page;
  for (const RowRank& rank : ranks) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    CKPT_ASSIGN_OR_RETURN(page.rows.emplace_back(), SummarizeRow(rows, rank.row));
    page.last = rank;
  }
  return page;
}

absl::StatusOr<std::vector<Neighbour>> FindNeighbours(const Rows& rows, int64_t row, size_t count,
                                                      const Work& work) {
  CKPT_ASSIGN_OR_RETURN(RowBlock own, rows.Read({row, 1}));
  const double own_norm = NormOf(own.values);
  for (double& value : own.values) value /= own_norm;
  CKPT_ASSIGN_OR_RETURN(
      const Ranks nearest,
      First(rows, true, {.size = count}, work, [&](Extent run) -> absl::StatusOr<Ranks> {
        CKPT_ASSIGN_OR_RETURN(const RowBlock block, rows.Read(run));
        Ranks ranks;
        for (int64_t other = run.start; other < run.end(); ++other) {
          const double cosine = Dot(own.values, block.Row(other)) / NormOf(block.Row(other));
          if (other != row && std::isfinite(cosine))
            ranks.push_back({.number = -cosine, .row = other});
        }
        return ranks;
      }));
  std::vector<Neighbour> neighbours;
  for (const RowRank& rank : nearest) {
    CKPT_ASSIGN_OR_RETURN(std::string id, rows.IdOf(rank.row));
    neighbours.push_back(
        {rank.row, std::move(id), std::clamp(static_cast<double>(-rank.number), -1.0, 1.0)});
  }
  return neighbours;
}

}  // namespace ckptscope
