#include "core/embeddings/row_set.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <absl/numeric/int128.h>

#include "core/analysis/matrix.h"
#include "core/analysis/rows/gather.h"
#include "core/base/numbers.h"
#include "core/base/parallel.h"
#include "core/base/status.h"
#include "core/compare/drift.h"

namespace ckptscope {
namespace {

// Which row a sample takes from its stretch `number`. A fixed place would miss rows that take
// turns.
int64_t PlaceInStretch(int64_t number, int64_t length) {
  return static_cast<int64_t>(((static_cast<uint64_t>(number) * 0x9E3779B97F4A7C15U) >> 32) %
                              length);
}

std::vector<int64_t> OneOfEachStretch(int64_t count, int64_t most) {
  std::vector<int64_t> rows(std::min(count, most));
  const auto start_of = [&](int64_t i) {
    return static_cast<int64_t>(absl::int128(i) * count / std::ssize(rows));
  };
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    rows[i] = start_of(i) + PlaceInStretch(i, start_of(i + 1) - start_of(i));
  }
  return rows;
}

RowSet::Side SideOf(const Inventory& items, std::optional<size_t> item, const Rows& rows) {
  return {items.shared_model(), items[item.value()].variable, rows};
}

absl::StatusOr<std::set<int64_t>> RowsThatMovedMost(const RowJoin& join, const Alignment* alignment,
                                                    const Work& work) {
  constexpr size_t kMost = 500;
  CKPT_ASSIGN_OR_RETURN(const Drift drift, MeasureDrift(join, {alignment, kMost}, work));
  std::set<int64_t> rows;
  for (const MovedRow& row : drift.moved_most) rows.insert(row.rows.a);
  for (const RowPair& row : drift.first_non_finite) rows.insert(row.a);
  return rows;
}

}  // namespace

RowSet RowSet::Of(std::shared_ptr<const Model> model, VariableId variable, int64_t most) {
  const Rows rows(*model, variable);
  RowSet set;
  set.population_ = rows.count();
  set.size_ = std::min(rows.count(), most);
  set.sides_.push_back({std::move(model), variable, rows});
  if (rows.count() > most) set.sides_.front().stored = OneOfEachStretch(rows.count(), most);
  return set;
}

absl::StatusOr<RowSet> RowSet::Of(const Comparison& comparison, size_t pair, const RowJoin& join,
                                  std::optional<Alignment> alignment, int64_t most,
                                  const Work& work) {
  RowSet set;
  set.sides_ = {SideOf(comparison.a(), comparison.pairs()[pair].a, join.a()),
                SideOf(comparison.b(), comparison.pairs()[pair].b, join.b())};
  set.population_ = join.common() + join.only_a() + join.only_b();
  const int64_t step = std::max<int64_t>(1, CeilDivide(set.population_, most));
  std::set<int64_t> movers;
  if (step > 1) {
    CKPT_ASSIGN_OR_RETURN(movers, RowsThatMovedMost(join, alignment ? &*alignment : nullptr, work));
  }
  for (Side& side : set.sides_) side.stored.reserve((set.population_ / step) + movers.size() + 1);
  int64_t seen = 0;
  const auto offer = [&](int64_t in_a, int64_t in_b) {
    const auto [stretch, place] = std::div(seen++, step);
    if (place != PlaceInStretch(stretch, step) && !movers.contains(in_a)) return;
    set.sides_[0].stored.push_back(in_a);
    set.sides_[1].stored.push_back(in_b);
  };
  for (int64_t row = 0; row < join.a().count(); ++row) {
    const int64_t partner = join.PartnerOf(row);
    if (partner != RowJoin::kNoRow || join.IsOnlyInA(row)) offer(row, partner);
  }
  for (int64_t row = 0; row < join.b().count(); ++row) {
    if (join.IsOnlyInB(row)) offer(RowJoin::kNoRow, row);
  }
  set.size_ = std::ssize(set.sides_[0].stored);
  set.alignment_ = std::move(alignment);
  return set;
}

std::vector<int64_t> RowSet::StoredRows(size_t side, std::span<const int64_t> rows) const {
  std::vector<int64_t> stored(rows.size());
  std::ranges::transform(rows, stored.begin(), [&](int64_t row) { return StoredRow(side, row); });
  return stored;
}

absl::StatusOr<std::vector<double>> RowSet::Read(size_t side, std::span<const int64_t> rows) const {
  CKPT_ASSIGN_OR_RETURN(
      std::vector<double> values,
      GatherNumbers(sides_[side].rows, Rows::Column::kValues, StoredRows(side, rows)));
  if (side == 1 && alignment_) alignment_->Rotate(values);
  return values;
}

std::vector<int64_t> RowSet::Sample(int64_t most) const { return OneOfEachStretch(size_, most); }

absl::Status RowSet::ForEachRun(
    const Work& work, absl::FunctionRef<absl::Status(std::span<const int64_t>)> body) const {
  constexpr int64_t kValuesInRun = 64 << 10;
  const auto runs =
      Division::OfSize({0, size_}, std::clamp<int64_t>(kValuesInRun / dim(), 1, 2048));
  return ParallelReduce(runs.count(), [&](size_t number) -> absl::StatusOr<MergeStep> {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const Extent run = runs.Part(static_cast<int64_t>(number));
    std::vector<int64_t> rows(run.length);
    std::iota(rows.begin(), rows.end(), run.start);
    CKPT_RETURN_IF_ERROR(body(rows));
    work.Advance(run.length);
    return [] {};
  });
}

absl::StatusOr<std::vector<double>> GatherNumbers(const Rows& from, Rows::Column column,
                                                  std::span<const int64_t> stored) {
  std::vector<int64_t> present(stored.begin(), stored.end());
  std::erase(present, RowJoin::kNoRow);
  CKPT_ASSIGN_OR_RETURN(const Region region, GatherRows(from.HandleOf(column), present));
  const size_t width = column == Rows::Column::kValues ? from.dim() : 1;
  const size_t bytes = width * WidthOf(region.dtype);
  std::vector<double> numbers(stored.size() * width, NAN);
  for (size_t i = 0, next = 0; i < stored.size(); ++i) {
    if (stored[i] == RowJoin::kNoRow) continue;
    ToDoubles(region.dtype, std::span(region.numbers).subspan(next++ * bytes, bytes),
              std::span(numbers).subspan(i * width, width));
  }
  return numbers;
}

}  // namespace ckptscope
