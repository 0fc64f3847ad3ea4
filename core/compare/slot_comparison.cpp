#include "core/compare/slot_comparison.h"

#include <cmath>

#include <fmt/format.h>

#include "core/analysis/adam.h"
#include "core/analysis/rows/row_join.h"
#include "core/analysis/statistics/statistics.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/model/initial_values.h"

namespace ckptscope {
namespace {

constexpr std::array kSideNames = {"A", "B"};

void Remark(SlotComparison& slot, const std::string& remark, bool is_problem = true) {
  slot.remark += (slot.remark.empty() ? "" : "; ") + remark;
  slot.is_problem |= is_problem;
}

class SlotComparer {
 public:
  SlotComparer(const Comparison& comparison, const Work& work)
      : comparison_(comparison), work_{work.stop} {}

  SlotComparison OfSlot(size_t weight, size_t pair) const {
    SlotComparison slot{.weight = weight,
                        .slot = std::string(LastPart(comparison_.ItemOf(pair).path))};
    std::array<bool, 2> is_initial{};
    for (size_t side = 0; side < 2; ++side) {
      const std::optional<size_t> item = ItemOn(side, pair);
      if (!item) {
        if (ItemOn(side, weight)) Remark(slot, fmt::format("missing in {}", kSideNames.at(side)));
        continue;
      }
      slot.values.at(side) = SideOf(side).JoinedValuesOf(*item);
      const std::optional<Figures> figures = Measure(side, slot);
      is_initial.at(side) = figures && figures->min == figures->max &&
                            std::abs(figures->min - InitialValueOf(SideOf(side), *item).value) <
                                1e-6 * std::abs(figures->min) + 1e-300;
      RemarkOnIds(side, *item, slot);
    }
    if (slot.values[0] && slot.values[1] && is_initial[0] != is_initial[1])
      Remark(slot, is_initial[1] ? "reset in B" : "at its initial value in A");
    return slot;
  }

  SlotComparison OfStep(size_t weight) const {
    SlotComparison step{.weight = weight, .slot = std::string(kEffectiveStep)};
    std::array<double, 2> counts{};
    for (size_t side = 0; side < 2; ++side) {
      const Model& model = SideOf(side).model();
      const std::optional<size_t> item = ItemOn(side, weight);
      const std::optional<AdamSlots> slots =
          item ? FindAdamSlots(model, SideOf(side)[*item].variable) : std::nullopt;
      if (!slots || !CheckStepIsKnown(model, *slots).ok()) continue;
      const AdamSettings settings = ReadAdamSettings(model, *slots);
      counts.at(side) = settings.steps;
      if (const auto steps = EffectiveStep(model, *slots, settings, work_); steps.ok()) {
        step.values.at(side) = {*steps};
        Measure(side, step);
      } else {
        Remark(step, MessageOf(steps.status()));
      }
    }
    if (step.values[0] && step.values[1] && counts[0] != counts[1])
      Remark(step, fmt::format("after {:.0f} and {:.0f} steps", counts[0], counts[1]),
             /*is_problem=*/false);
    return step;
  }

 private:
  const Inventory& SideOf(size_t side) const {
    return side == 0 ? comparison_.a() : comparison_.b();
  }
  std::optional<size_t> ItemOn(size_t side, size_t pair) const {
    return side == 0 ? comparison_.pairs()[pair].a : comparison_.pairs()[pair].b;
  }

  std::optional<Figures> Measure(size_t side, SlotComparison& slot) const {
    const TensorHandle& values = slot.values.at(side);
    const absl::StatusOr<Statistics> statistics =
        ComputeStatistics(*values.checkpoint, values.id, work_);
    if (!statistics.ok()) {
      Remark(slot, fmt::format("{} in {}", ShortCauseOf(statistics.status()), kSideNames.at(side)));
      return std::nullopt;
    }
    if (statistics->non_finite() > 0) {
      Remark(slot, fmt::format("{} not finite in {}", FormatCount(statistics->non_finite()),
                               kSideNames.at(side)));
      return std::nullopt;
    }

    if (statistics->figures)
      slot.root_mean_squares.at(side) =
          statistics->figures->l2 / std::sqrt(static_cast<double>(statistics->count));
    return statistics->figures;
  }

  void RemarkOnIds(size_t side, size_t item, SlotComparison& slot) const {
    const Inventory& inventory = SideOf(side);
    const Item& weight = inventory[inventory[item].weight.value_or(item)];
    if (inventory[item].table == nullptr || weight.table == nullptr) return;
    const auto join = RowJoin::Of(Rows(inventory.model(), weight.variable),
                                  Rows(inventory.model(), inventory[item].variable),
                                  RowJoin::Repeats::kLastCounts, work_);
    if (!join.ok()) return;
    if (join->only_a() > 0)
      Remark(slot, fmt::format("in {} the slot lacks {} of the weights", kSideNames.at(side),
                               Counted(join->only_a(), "id")));
    if (join->only_b() > 0)
      Remark(slot, fmt::format("in {} the slot has {} that the weights lack", kSideNames.at(side),
                               Counted(join->only_b(), "id")));
  }

  const Comparison& comparison_;
  Work work_;
};

}  // namespace

absl::StatusOr<std::vector<SlotComparison>> CompareSlots(const Comparison& comparison,
                                                         std::span<const size_t> weights,
                                                         const Work& work) {
  const SlotComparer comparer(comparison, work);
  std::vector<SlotComparison> all;
  work.Expect(std::ssize(weights));
  for (const size_t weight : weights) {
    for (const size_t slot : comparison.SlotsOf(weight))
      all.push_back(comparer.OfSlot(weight, slot));
    if (SlotComparison step = comparer.OfStep(weight);
        step.values[0] || step.values[1] || !step.remark.empty())
      all.push_back(std::move(step));
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    work.Advance(1);
  }
  return all;
}

}  // namespace ckptscope
