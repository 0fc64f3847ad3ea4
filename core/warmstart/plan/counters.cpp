#include "core/warmstart/plan/counters.h"

#include <cmath>

#include "core/analysis/adam.h"
#include "core/analysis/global_step.h"
#include "core/analysis/scan.h"
#include "core/model/initial_values.h"
#include "core/model/names/name_matcher.h"

namespace ckptscope {
namespace {

std::optional<size_t> OnlyCounterCalled(const Side& side, std::string_view name) {
  std::optional<size_t> found;
  for (size_t i = 0; i < side.size(); ++i) {
    if (side[i].role != Role::kCounter || WithoutNumber(LastPart(side[i].ShortKey())).stem != name)
      continue;
    if (found) return std::nullopt;
    found = i;
  }
  return found;
}

std::optional<double> ValueOfCounter(const Side& side, std::optional<size_t> item) {
  if (!item || !VerifyTensor(side.model().stored(), side[*item].tensor, {}).ok())
    return std::nullopt;
  return side.model().ReadScalar(side[*item].tensor);
}

// PyTorch counts the steps of each weight apart.
bool CountsStepsOfWeight(const Side& side, size_t item) {
  return side[item].role == Role::kCounter && side.MeaningOf(item).slot == "step";
}

std::optional<size_t> StepCounterOf(const Side& side) {
  for (size_t i = 0; i < side.size(); ++i) {
    if (CountsStepsOfWeight(side, i)) return i;
  }
  return OnlyIterationCount(side);
}

// Returns nullopt once the power has underflowed.
std::optional<double> StepsByPower(const Side& source, std::optional<size_t> power) {
  const double value = ValueOfCounter(source, power).value_or(0);
  if (value > 1e-30 && value < 1)
    return StepsFromPower(value, InitialValueOf(source, *power).value);
  return std::nullopt;
}

// The global step is exact, but a warm start may have reset it without resetting the optimizer. The
// beta powers override it only if both powers agree, since the assumed betas may be wrong.
std::optional<DerivedCounter> DeriveIterations(const Side& source, const Item& counter) {
  const std::optional<size_t> second_power = OnlyCounterCalled(source, "beta2_power");
  const std::optional<double> by_first =
      StepsByPower(source, OnlyCounterCalled(source, "beta1_power"));
  const std::optional<double> by_second = StepsByPower(source, second_power);
  const std::optional<size_t> step = OnlyCounterCalled(source, "global_step");
  const std::optional<double> by_step = ValueOfCounter(source, step);
  if (by_second && by_step != by_second && (by_first == by_second || (!by_first && !by_step)))
    return DerivedCounter{*second_power, by_second};
  if (by_step && *by_step >= 0 && *by_step <= INT32_MAX)
    return DerivedCounter{*step, source[*step].dtype == counter.dtype ? std::nullopt : by_step};
  return std::nullopt;
}

}  // namespace

std::optional<DerivedCounter> DeriveCounter(const Side& source, const Side& target, size_t item) {
  const bool is_of_weight = CountsStepsOfWeight(target, item);
  if (!target[item].IsOptimizerCounter() || (target[item].weight && !is_of_weight))
    return std::nullopt;
  const std::optional<size_t> iterations = StepCounterOf(source);
  const std::optional<double> steps = ValueOfCounter(source, iterations);
  if (is_of_weight || IsInteger(target[item].dtype)) {
    if (!is_of_weight && OnlyIterationCount(target) != item) return std::nullopt;
    if (steps && (is_of_weight || CountsStepsOfWeight(source, *iterations)))
      return DerivedCounter{*iterations, steps};
    return DeriveIterations(source, target[item]);
  }
  if (!steps || !LastPart(target[item].ShortKey()).starts_with("beta")) return std::nullopt;
  return DerivedCounter{*iterations, std::pow(InitialValueOf(target, item).value, *steps + 1)};
}

}  // namespace ckptscope
