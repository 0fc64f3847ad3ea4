#include "core/analysis/health/step_counters.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/model/slot_names.h"

namespace ckptscope {
namespace {

std::optional<StepCounter::Kind> KindOfCounter(const Model& model, TensorId tensor) {
  using enum StepCounter::Kind;
  if (tensor == model.global_step()) return kGlobalStep;
  const Meaning& meaning = model.meaning(tensor);
  if (meaning.role != Role::kCounter) return std::nullopt;
  const std::string_view key = model.ShortKey(model.stored().tensor(tensor).key);
  for (const std::string_view part : {LastPart(key), LastPart(meaning.name)}) {
    if (IsIterationCount(part)) return kIterations;
    if (WithoutNumber(part).stem == "beta1_power") return kBeta1Power;
    if (WithoutNumber(part).stem == "beta2_power") return kBeta2Power;
  }
  return std::nullopt;
}

}  // namespace

std::vector<StepCounter> ReadStepCounters(const Model& model) {
  std::vector<StepCounter> counters;
  if (const std::optional<int64_t> step = model.description().recorded_step)
    counters.push_back({.value = static_cast<double>(*step)});
  for (size_t i = 0; i < model.stored().tensors().size(); ++i) {
    const std::optional<StepCounter::Kind> kind = KindOfCounter(model, TensorAt(i));
    if (!kind) continue;
    if (const std::optional<double> value = model.ReadScalar(TensorAt(i)))
      counters.push_back({model.stored().tensors()[i].key, *kind, *value});
  }
  return counters;
}

bool IsEarly(std::span<const StepCounter> counters) {
  constexpr double kSettledSteps = 50;
  // The power is one step ahead, and float32 rounds it at every step.
  const double settled_power = std::pow(0.9, kSettledSteps + 1) * 1.001;
  return std::ranges::any_of(counters, [&](const StepCounter& counter) {
    if (counter.kind == StepCounter::Kind::kBeta2Power) return false;
    return counter.kind == StepCounter::Kind::kBeta1Power ? counter.value > settled_power
                                                          : counter.value < kSettledSteps;
  });
}

bool WasOptimizerReset(std::span<const StepCounter> before, std::span<const StepCounter> after) {
  bool went_back = false;
  for (const StepCounter& now : after) {
    const auto old = std::ranges::lower_bound(before, now.key, {}, &StepCounter::key);
    if (old == before.end() || old->key != now.key) continue;
    if (now.kind == StepCounter::Kind::kGlobalStep) {
      if (now.value <= old->value) return false;
    } else if (now.kind == StepCounter::Kind::kIterations ? now.value < old->value
                                                          : now.value > old->value) {
      went_back = true;
    }
  }
  return went_back;
}

}  // namespace ckptscope
