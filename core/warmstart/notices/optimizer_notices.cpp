// Warnings for restoring only some of an optimizer's slots, its counters and the global step.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/analysis/adam.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/model/initial_values.h"
#include "core/warmstart/notices/notice_parts.h"

namespace ckptscope {
namespace {

using Carry = Plan::Carry;

struct OptimizerState {
  std::vector<size_t> loaded_counters;
  std::vector<size_t> fresh_counters;
  std::vector<size_t> loaded_slots;
  std::vector<size_t> weights_with_fresh_slots;
  bool is_adam = false;
};

OptimizerState StateOf(const Mapping& mapping) {
  const Side& target = mapping.target();
  OptimizerState state;
  for (size_t i = 0; i < target.size(); ++i) {
    const bool is_loaded = mapping.loads[i].is_selected;
    if (target[i].IsOptimizerCounter())
      (is_loaded ? state.loaded_counters : state.fresh_counters).push_back(i);
    if (target[i].role == Role::kSlot && is_loaded) state.loaded_slots.push_back(i);
    if (std::ranges::any_of(target[i].slots, [&](size_t slot) {
          return target[slot].role == Role::kSlot && !mapping.loads[slot].is_selected;
        }))
      state.weights_with_fresh_slots.push_back(i);
    state.is_adam |= target.MeaningOf(i).optimizer.str().find("Adam") != std::string::npos ||
                     LastPart(target[i].ShortKey()).starts_with("beta2_power");
  }
  return state;
}

// Returns a sentence on the size of Adam's first updates, or "" if the step count is unknown.
std::string UpdateSizes(const Mapping& mapping, const OptimizerState& state) {
  double beta1 = 0.9;
  double beta2 = 0.999;
  std::optional<double> steps;
  for (const size_t counter : state.loaded_counters) {
    if (!mapping.loads[counter].IsLoaded()) continue;
    const std::string_view name = LastPart(mapping.target()[counter].ShortKey());
    const std::optional<double> value =
        mapping.loads[counter].derived
            ? mapping.loads[counter].derived
            : mapping.SourceOf(counter).model().ReadScalar(mapping.OriginOf(counter).tensor);
    if (name.starts_with("beta1")) beta1 = InitialValueOf(mapping.target(), counter).value;
    if (name.starts_with("beta2") && value) {
      beta2 = InitialValueOf(mapping.target(), counter).value;
      steps = StepsFromPower(*value, beta2);
    }
    if (IsInteger(mapping.target()[counter].dtype)) steps = value;
  }
  if (!state.is_adam || !steps || !(*steps >= 1)) return {};
  const auto peak_after = [&](double source_steps) {
    std::pair<double, int> peak;
    for (int update = 1; update <= 1000; ++update)
      peak = std::max(peak, {UncorrectedUpdate(source_steps, update, beta1, beta2), update});
    return peak;
  };
  const auto [peak, update] = peak_after(*steps);
  const double worst = peak_after(INFINITY).first;
  return fmt::format(
      " Adam then skips its bias correction: the first update is {:.1f} times normal, and "
      "update {} is {:.1f} times{}.",
      UncorrectedUpdate(*steps, 1, beta1, beta2), update, peak,
      worst - peak < 0.05 ? "" : fmt::format(" (up to {:.1f} after a longer run)", worst));
}

void AddCounterNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  const Side& target = mapping.target();
  const OptimizerState state = StateOf(mapping);
  const std::vector<Remedy> either = {SetOptimizer(Carry::kFresh), SetOptimizer(Carry::kCarried)};
  const bool has_slots = state.is_adam || !state.weights_with_fresh_slots.empty();
  if (!state.loaded_counters.empty() && state.loaded_slots.empty() && has_slots) {
    notices.push_back(
        {"counters_without_slots", Severity::kWarning,
         fmt::format("This restores {} without {}.{}", ListItems(target, state.loaded_counters),
                     state.is_adam ? "Adam's moments" : "the optimizer's slots",
                     UpdateSizes(mapping, state)),
         state.loaded_counters.front(), either});
  } else if (!state.loaded_counters.empty() && !state.weights_with_fresh_slots.empty() &&
             state.is_adam) {
    notices.push_back(
        {"fresh_slots_beside_counters",
         Severity::kNote,
         fmt::format(
             "The optimizer's counters are restored, but the moments of {} start from zero.{}",
             ListItems(target, state.weights_with_fresh_slots), UpdateSizes(mapping, state)),
         state.weights_with_fresh_slots.front(),
         {SetOptimizer(Carry::kFresh)}});
  } else if (!state.loaded_slots.empty() && !state.fresh_counters.empty() && state.is_adam) {
    notices.push_back(
        {"slots_without_counters", Severity::kWarning,
         fmt::format("This restores Adam's moments without {}. Adam then corrects a bias that is "
                     "not there, and its first updates fall to as little as 0.15 times normal.",
                     ListItems(target, state.fresh_counters)),
         state.fresh_counters.front(), either});
  }
}

// Warns about slots that start as copies of the weights. An exported checkpoint fills them with the
// loaded weights, but exported code does not.
void AddWeightCopyNotice(const Mapping& mapping, std::vector<Notice>& notices) {
  const Side& target = mapping.target();
  std::vector<size_t> copies;
  for (size_t i = 0; i < target.size() && mapping.plan.form != kCheckpointForm; ++i) {
    if (target[i].role == Role::kSlot && StartsAsItsWeight(target.MeaningOf(i)) &&
        target[i].weight && mapping.loads[*target[i].weight].is_selected &&
        !mapping.loads[i].is_selected)
      copies.push_back(i);
  }
  if (copies.empty()) return;
  notices.push_back(
      {"optimizer_copies_weights",
       Severity::kWarning,
       fmt::format(
           "The optimizer keeps copies of the weights in {}. Build the optimizer after the warm "
           "start, or training will pull the weights back to their fresh values.",
           ListItems(target, copies)),
       copies.front(),
       {SetOptimizer(Carry::kCarried)}});
}

void AddStepNotice(const Mapping& mapping, std::vector<Notice>& notices) {
  for (size_t i = 0; i < mapping.loads.size(); ++i) {
    if (!mapping.target()[i].IsGlobalStep() || !mapping.loads[i].IsLoaded()) continue;
    notices.push_back(
        {"restores_global_step",
         mapping.plan.global_step == Carry::kCarried ? Severity::kNote : Severity::kWarning,
         fmt::format("This restores global_step, so the new run starts at step {}. Learning-rate "
                     "schedules and "
                     "max_steps continue from that step.",
                     FormatCount(mapping.NewStep())),
         i,
         {SetStep(Carry::kFresh)}});
    return;
  }
}

}  // namespace

void AddOptimizerNotices(const Mapping& mapping, std::vector<Notice>& notices) {
  AddCounterNotices(mapping, notices);
  AddWeightCopyNotice(mapping, notices);
  AddStepNotice(mapping, notices);
}

double UncorrectedUpdate(double steps, int update, double beta1, double beta2) {
  const auto correction = [&](double count) {
    return std::sqrt(1 - std::pow(beta2, count)) / (1 - std::pow(beta1, count));
  };
  return correction(steps + update) / correction(update);
}

Remedy SetOptimizer(Carry carry) {
  return {carry == Carry::kFresh ? "Start the optimizer fresh" : "Carry the optimizer over",
          [carry](Plan& plan) { plan.optimizer = carry; }};
}

Remedy SetStep(Carry carry) {
  return {carry == Carry::kFresh ? "Reset the step" : "Keep the step",
          [carry](Plan& plan) { plan.global_step = carry; }};
}

}  // namespace ckptscope
