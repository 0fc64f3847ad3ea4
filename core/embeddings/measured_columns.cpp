#include "core/embeddings/measured_columns.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/analysis/adam.h"
#include "core/analysis/global_step.h"
#include "core/analysis/wide_sum.h"
#include "core/base/status.h"
#include "core/compare/drift.h"

namespace ckptscope {
namespace {

using Source = RowColumn::Source;
using RowNumbers = std::span<const int64_t>;

double FiniteOrInfinity(double figure) { return std::isfinite(figure) ? figure : HUGE_VAL; }

double RootMeanSquareOf(std::span<const double> values) {
  return FiniteOrInfinity(NormOf(values) / std::sqrt(static_cast<double>(values.size())));
}

std::span<double> RowIn(std::span<double> values, size_t row, size_t width) {
  return values.subspan(row * width, width);
}

// Makes columns that keep their addresses.
class ColumnMaker {
 public:
  explicit ColumnMaker(const RowSet& set) : set_(set) {}

  RowColumn& AddNumbers(std::string name, std::string title, Source source,
                        std::optional<size_t> side = {}) {
    RowColumn& column = Add(std::move(name), std::move(title), source, side);
    column.numbers.assign(set_.size(), NAN);
    return column;
  }

  RowColumn& Add(std::string name, std::string title, Source source, std::optional<size_t> side) {
    // The same figure of A and of B stand next to each other.
    if (std::ranges::count(order_, name) == 0) order_.push_back(name);
    ranks_.push_back(std::ranges::find(order_, name) - order_.begin());
    if (side && set_.is_pair()) {
      name += *side == 0 ? "_a" : "_b";
      title += *side == 0 ? " in A" : " in B";
    }
    return columns_.emplace_back(RowColumn{std::move(name), std::move(title), source});
  }

  std::vector<RowColumn> Take() && {
    std::vector<RowColumn> sorted;
    for (size_t rank = 0; rank < order_.size(); ++rank) {
      for (size_t i = 0; i < columns_.size(); ++i) {
        if (ranks_[i] == rank) sorted.push_back(std::move(columns_[i]));
      }
    }
    return sorted;
  }

 private:
  const RowSet& set_;
  std::deque<RowColumn> columns_;
  std::vector<size_t> ranks_;
  std::vector<std::string> order_;
};

// Fills the columns of one side. Different rows may be measured at the same time.
class SideMeter {
 public:
  SideMeter(const RowSet& set, size_t side, ColumnMaker& maker)
      : side_(set.sides()[side]), number_(side), step_(KnownStepOf(*side_.model)) {
    if (side_.rows.Has(Rows::Column::kFreqs))
      frequency_ = &maker.AddNumbers("frequency", "Frequency", Source::kUsage, side);
    if (side_.rows.Has(Rows::Column::kVersions) && step_)
      age_ = &maker.AddNumbers("age", "Age", Source::kUsage, side);
    norm_ = &maker.AddNumbers("norm", "Norm", Source::kValues, side);
  }

  absl::Status AddSlots(ColumnMaker& maker, const Work& work) {
    const Model& model = *side_.model;
    for (const VariableId slot : model.variable(side_.variable).slots) {
      const std::string& name = model.meaning(slot).slot.str();
      if (!Rows::CanView(model, slot) || model.FindSlot(side_.variable, name) != slot) continue;
      const Rows rows(model, slot);
      if (rows.dim() != side_.rows.dim() ||
          (!rows.is_keyed() && rows.count() != side_.rows.count()))
        continue;
      CKPT_ASSIGN_OR_RETURN(RowJoin join,
                            RowJoin::Of(side_.rows, rows, RowJoin::Repeats::kLastCounts, work));
      slots_.push_back(
          {slot, std::move(join), &maker.AddNumbers(name, name, Source::kOptimizer, number_)});
    }
    AddAdam(maker);
    return absl::OkStatus();
  }

  absl::Status Measure(RowNumbers rows, RowNumbers stored, std::span<double> weights) const {
    for (size_t i = 0; i < rows.size(); ++i) {
      if (stored[i] != RowJoin::kNoRow)
        norm_->numbers[rows[i]] = FiniteOrInfinity(NormOf(RowIn(weights, i, side_.rows.dim())));
    }
    CKPT_RETURN_IF_ERROR(MeasureUsage(rows, stored));
    std::vector<std::vector<double>> values;
    for (const Slot& slot : slots_) {
      CKPT_ASSIGN_OR_RETURN(values.emplace_back(), MeasureSlot(slot, rows, stored));
    }
    for (size_t i = 0; state_ != nullptr && i < rows.size(); ++i)
      MeasureAdam(rows[i], RowIn(values[m_], i, side_.rows.dim()),
                  RowIn(values[v_], i, side_.rows.dim()));
    return absl::OkStatus();
  }

 private:
  struct Slot {
    VariableId variable;
    RowJoin join;
    RowColumn* column;
  };

  void AddAdam(ColumnMaker& maker) {
    const std::optional<AdamSlots> adam = FindAdamSlots(*side_.model, side_.variable);
    if (!adam) return;
    m_ = std::ranges::find(slots_, adam->m, &Slot::variable) - slots_.begin();
    v_ = std::ranges::find(slots_, adam->v, &Slot::variable) - slots_.begin();
    if (std::max(m_, v_) == slots_.size()) return;
    settings_ = ReadAdamSettings(*side_.model, *adam);
    if (CheckStepIsKnown(*side_.model, *adam).ok())
      update_ = &maker.AddNumbers("update", "Effective step", Source::kOptimizer, number_);
    state_ = &maker.Add("state", "Training", Source::kOptimizer, number_);
    state_->group_names = {"trained", "stale", "never trained"};
    state_->groups.assign(norm_->numbers.size(), RowColumn::kNoGroup);
  }

  absl::Status MeasureUsage(RowNumbers rows, RowNumbers stored) const {
    for (RowColumn* column : {frequency_, age_}) {
      if (column == nullptr) continue;
      const auto from = column == age_ ? Rows::Column::kVersions : Rows::Column::kFreqs;
      CKPT_ASSIGN_OR_RETURN(const auto counts, GatherNumbers(side_.rows, from, stored));
      const auto step = static_cast<double>(step_.value_or(0));
      for (size_t i = 0; i < rows.size(); ++i) {
        // A version of -1 is not known.
        if (counts[i] >= 0)
          column->numbers[rows[i]] = column == age_ ? step - counts[i] : counts[i];
      }
    }
    return absl::OkStatus();
  }

  static absl::StatusOr<std::vector<double>> MeasureSlot(const Slot& slot, RowNumbers rows,
                                                         RowNumbers stored) {
    std::vector<int64_t> in_slot(stored.begin(), stored.end());
    for (int64_t& row : in_slot) row = row != RowJoin::kNoRow ? slot.join.PartnerOf(row) : row;
    CKPT_ASSIGN_OR_RETURN(std::vector<double> values,
                          GatherNumbers(slot.join.b(), Rows::Column::kValues, in_slot));
    for (size_t i = 0; i < rows.size(); ++i) {
      if (in_slot[i] != RowJoin::kNoRow)
        slot.column->numbers[rows[i]] = RootMeanSquareOf(RowIn(values, i, slot.join.b().dim()));
    }
    return values;
  }

  void MeasureAdam(int64_t row, std::span<double> m, std::span<const double> v) const {
    const double size_of_m = slots_[m_].column->numbers[row];
    const double size_of_v = slots_[v_].column->numbers[row];
    if (std::isnan(size_of_m) || std::isnan(size_of_v)) return;
    if (std::isfinite(size_of_m + size_of_v))
      state_->groups[row] = static_cast<uint32_t>(StateOf(row, size_of_m, size_of_v));
    if (update_ == nullptr) return;
    settings_.TurnIntoSteps(m, v);
    update_->numbers[row] = RootMeanSquareOf(m);
  }

  TrainingState StateOf(int64_t row, double m, double v) const {
    if (v == 0) return TrainingState::kNeverTrained;
    // Without gradients m decays much faster than v, and gets here in about 70 steps.
    constexpr double kFadedRatio = 1e-3;
    const bool has_faded = m < kFadedRatio * (settings_.is_adamax ? v : std::sqrt(v));
    // A keyed table's slots do not decay, but it records when each row was updated.
    const bool is_old =
        age_ != nullptr && age_->numbers[row] > static_cast<double>(step_.value_or(0)) / 10;
    return has_faded || is_old ? TrainingState::kStale : TrainingState::kTrained;
  }

  const RowSet::Side& side_;
  size_t number_;
  std::optional<int64_t> step_;
  std::vector<Slot> slots_;
  size_t m_ = 0;  // In slots_.
  size_t v_ = 0;
  AdamSettings settings_;
  RowColumn* norm_ = nullptr;
  // These are null if the checkpoint does not have what they need.
  RowColumn* frequency_ = nullptr;
  RowColumn* age_ = nullptr;
  RowColumn* update_ = nullptr;
  RowColumn* state_ = nullptr;
};

RowColumn PresenceColumn(const RowSet& set) {
  RowColumn column{.name = "presence", .title = "Presence"};
  column.group_names = {"in both", "only in A", "only in B"};
  for (int64_t row = 0; row < set.size(); ++row)
    column.groups.push_back((set.Has(1, row) ? 0 : 1) + (set.Has(0, row) ? 0 : 2));
  return column;
}

}  // namespace

absl::StatusOr<std::vector<RowColumn>> MeasureColumns(const RowSet& set, const Work& work) {
  ColumnMaker maker(set);
  RowColumn* l2 = set.is_pair() ? &maker.AddNumbers("l2", "L2 drift", Source::kValues) : nullptr;
  RowColumn* cosine =
      set.is_pair() ? &maker.AddNumbers("cosine", "Cosine", Source::kValues) : nullptr;
  std::vector<SideMeter> meters;
  for (size_t side = 0; side < set.sides().size(); ++side)
    CKPT_RETURN_IF_ERROR(meters.emplace_back(set, side, maker).AddSlots(maker, work));
  work.Expect(set.size());
  CKPT_RETURN_IF_ERROR(set.ForEachRun(work, [&](RowNumbers rows) -> absl::Status {
    std::array<std::vector<double>, 2> values;
    for (size_t side = 0; side < meters.size(); ++side) {
      CKPT_ASSIGN_OR_RETURN(values.at(side), set.Read(side, rows));
      CKPT_RETURN_IF_ERROR(meters[side].Measure(rows, set.StoredRows(side, rows), values.at(side)));
    }
    for (size_t i = 0; l2 != nullptr && cosine != nullptr && i < rows.size(); ++i) {
      if (!set.Has(0, rows[i]) || !set.Has(1, rows[i])) continue;
      const Movement movement =
          MovementOf(RowIn(values[0], i, set.dim()), RowIn(values[1], i, set.dim()));
      l2->numbers[rows[i]] = FiniteOrInfinity(movement.l2);
      if (std::isfinite(movement.l2)) cosine->numbers[rows[i]] = movement.cosine.value_or(NAN);
    }
    return absl::OkStatus();
  }));
  std::vector<RowColumn> columns = std::move(maker).Take();
  if (!set.is_pair()) return columns;
  RowColumn presence = PresenceColumn(set);
  if (std::ranges::any_of(presence.groups, [](uint32_t group) { return group != 0; }))
    columns.push_back(std::move(presence));
  return columns;
}

}  // namespace ckptscope
