#include "core/compare/row_comparison.h"

#include <cmath>

#include <absl/container/flat_hash_map.h>

#include "core/analysis/adam.h"
#include "core/analysis/rows/row_ranking.h"

namespace ckptscope {
namespace {

using Column = Rows::Column;
using Numbers = std::vector<int64_t>;

// For each of `rows` in `weights`, returns the slot's row with the same id, or kNoRow.
absl::StatusOr<Numbers> RowsInSlot(const Rows& weights, const Rows& slot, const Numbers& rows,
                                   const Work& work) {
  if (!weights.is_keyed() || !slot.is_keyed()) return rows;
  absl::flat_hash_map<int64_t, size_t> wanted;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == RowJoin::kNoRow) continue;
    CKPT_ASSIGN_OR_RETURN(const Numbers id, weights.IntegersOf(Column::kIds, {rows[i], 1}));
    wanted[id.front()] = i;
  }
  Numbers found(rows.size(), RowJoin::kNoRow);
  CKPT_RETURN_IF_ERROR(
      slot.ForEachRun(false, {work.stop}, [&](Extent run) -> absl::StatusOr<MergeStep> {
        CKPT_ASSIGN_OR_RETURN(Numbers ids, slot.IntegersOf(Column::kIds, run));
        return [&wanted, &found, run, ids = std::move(ids)] {
          for (int64_t i = 0; i < run.length; ++i) {
            if (const auto place = wanted.find(ids[i]); place != wanted.end())
              found[place->second] = run.start + i;
          }
        };
      }));
  return found;
}

absl::StatusOr<std::vector<double>> ValuesOf(const Rows& rows, int64_t row) {
  if (row == RowJoin::kNoRow || row >= rows.count()) return std::vector<double>();
  CKPT_ASSIGN_OR_RETURN(RowBlock block, rows.Read({row, 1}));
  return std::move(block.values);
}

std::optional<double> RootMeanSquare(std::span<const double> values) {
  if (values.empty()) return std::nullopt;
  return NormOf(values) / std::sqrt(static_cast<double>(values.size()));
}

absl::Status AddAdam(const Model& model, VariableId weight, const Numbers& rows, size_t side,
                     const Work& work, std::vector<RowComparison>& compared) {
  const std::optional<AdamSlots> slots =
      model.variable(weight).slot_of ? std::nullopt : FindAdamSlots(model, weight);
  if (!slots || !Rows::CanView(model, slots->m) || !Rows::CanView(model, slots->v))
    return absl::OkStatus();
  const AdamSettings settings = ReadAdamSettings(model, *slots);
  const Rows all_m(model, slots->m);
  const Rows all_v(model, slots->v);
  CKPT_ASSIGN_OR_RETURN(const Numbers in_m, RowsInSlot(Rows(model, weight), all_m, rows, work));
  CKPT_ASSIGN_OR_RETURN(const Numbers in_v, RowsInSlot(Rows(model, weight), all_v, rows, work));
  for (size_t i = 0; i < rows.size(); ++i) {
    std::optional<RowComparison::Side>& row = compared[i].sides.at(side);
    if (!row) continue;
    CKPT_ASSIGN_OR_RETURN(std::vector<double> m, ValuesOf(all_m, in_m[i]));
    CKPT_ASSIGN_OR_RETURN(const std::vector<double> v, ValuesOf(all_v, in_v[i]));
    row->m = RootMeanSquare(m);
    row->v = RootMeanSquare(v);
    if (m.size() != v.size() || !CheckStepIsKnown(model, *slots).ok()) continue;
    settings.TurnIntoSteps(m, v);
    row->step = RootMeanSquare(m);
  }
  return absl::OkStatus();
}

absl::Status AddSide(const Rows& all, const Numbers& rows, size_t side,
                     std::vector<RowComparison>& compared) {
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == RowJoin::kNoRow) continue;
    CKPT_ASSIGN_OR_RETURN(const RowSummary summary, SummarizeRow(all, rows[i]));
    compared[i].sides.at(side) = {
        .row = rows[i], .norm = summary.norm, .frequency = summary.frequency};
    if (compared[i].id.empty()) compared[i].id = summary.id;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<RowComparison>> CompareRows(const Comparison& comparison, size_t pair,
                                                       const RowJoin& join,
                                                       std::span<const RowPair> rows,
                                                       const Alignment* alignment,
                                                       const Work& work) {
  std::vector<RowComparison> compared(rows.size());
  for (const bool is_b : {false, true}) {
    Numbers numbers(rows.size());
    std::ranges::transform(rows, numbers.begin(), is_b ? &RowPair::b : &RowPair::a);
    const Inventory& side = is_b ? comparison.b() : comparison.a();
    const ItemPair& items = comparison.pairs()[pair];
    CKPT_RETURN_IF_ERROR(AddSide(is_b ? join.b() : join.a(), numbers, is_b ? 1 : 0, compared));
    CKPT_RETURN_IF_ERROR(AddAdam(side.model(), side[(is_b ? items.b : items.a).value()].variable,
                                 numbers, is_b ? 1 : 0, work, compared));
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].a == RowJoin::kNoRow || rows[i].b == RowJoin::kNoRow) continue;
    CKPT_ASSIGN_OR_RETURN(const auto values, ReadAligned(join, rows.subspan(i, 1), alignment));
    Difference difference;
    difference.Add(values.first, values.second);
    compared[i].l2 = difference.compared == join.a().dim() ? difference.NormOfChange() : NAN;
    compared[i].cosine = difference.Cosine();
  }
  return compared;
}

}  // namespace ckptscope
