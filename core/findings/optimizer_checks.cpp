#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/findings/checks.h"
#include "core/model/slot_names.h"
#include "core/model/summary.h"

namespace ckptscope {
namespace {

void CheckWeightsWithoutSlots(Inspection& inspection, const Summary& summary) {
  const Model& model = inspection.model;
  if (summary.state() != OptimizerState::kPartial) return;
  const std::vector<VariableId>& without_slots = summary.weights_without_slots;
  const auto trainable = std::ranges::find_if(
      without_slots, [&](VariableId id) { return model.meaning(id).trainable == true; });
  const VariableId first = trainable != without_slots.end() ? *trainable : without_slots.front();
  inspection.findings.push_back(
      {.kind = "weights_without_slots",
       .severity = trainable != without_slots.end() ? Severity::kWarning : Severity::kNote,
       .subject = model.SubjectOf(first),
       .message = fmt::format("{} without the optimizer state that the others have",
                              Counted(std::ssize(without_slots), "weight")),
       .advice = "This is normal for frozen layers and plain SGD. Otherwise these weights get no "
                 "gradient, or a full restore will miss their slots.",
       .tensor = model.variable(first).tensors.front()});
}

// β₁ itself is not stored. It is 0.9 by default.
bool IsFreshCounter(std::string_view name, double value) {
  if (name.starts_with("beta"))
    return std::abs(value - (name.starts_with("beta1") ? 0.9 : 0.999)) < 1e-6;
  return value == 0;
}

void CheckCountersWithoutSlots(Inspection& inspection, const Summary& summary) {
  const Model& model = inspection.model;
  for (const VariableId counter : summary.counters_without_slots) {
    const TensorId tensor = model.variable(counter).tensors.front();
    const std::optional<double> value = model.ReadScalar(tensor);
    if (!value || IsFreshCounter(LastPart(model.ShortKey(model.SubjectOf(counter))), *value))
      continue;
    inspection.findings.push_back(
        {.kind = "counters_without_slots",
         .severity = Severity::kWarning,
         .subject = model.SubjectOf(counter),
         .message =
             "the counter shows that steps were taken, but the optimizer's slots are not saved",
         .advice =
             "A partial restore loads the counter and leaves the moments at zero, so the first "
             "updates are several times too large. Strip the optimizer.",
         .tensor = tensor});
    return;
  }
}

// Whether any of Adam's second moments has ever been updated; nullopt if unknown.
std::optional<bool> AreMomentsTrained(const Inspection& inspection) {
  const Model& model = inspection.model;
  bool has_any = false;
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    // With gradient accumulation, steps can pass without an update.
    if (model.meaning(id).slot == kGradientSumSlot) return std::nullopt;
    if (model.meaning(id).slot != "v") continue;
    for (const TensorId tensor : model.ValuesOf(id, "").parts) {
      const Statistics* statistics = inspection.StatisticsOf(tensor);
      if (statistics == nullptr) return std::nullopt;
      if (statistics->zeros < statistics->count) return true;
      has_any = has_any || statistics->count > 0;
    }
  }
  return has_any ? std::optional(false) : std::nullopt;
}

void CheckCounters(Inspection& inspection) {
  const Model& model = inspection.model;
  const std::optional<bool> is_trained = AreMomentsTrained(inspection);
  std::optional<TensorId> disagreeing;
  for (size_t i = 0; is_trained && i < model.stored().tensors().size(); ++i) {
    const std::string_view name = LastPart(model.ShortKey(model.stored().tensors()[i].key));
    const bool is_power = name.starts_with("beta1_power");
    if (!is_power && !IsIterationCount(name)) continue;
    const std::optional<double> value = model.ReadScalar(TensorAt(i));
    if (!value) continue;
    // β₁ is seldom below 0.5.
    const bool is_fresh = IsFreshCounter(name, *value);
    const bool has_advanced = is_power ? *value < 0.4 : *value > 0;
    if (!(*is_trained ? is_fresh : has_advanced))
      return;  // The slots may belong to this optimizer, whose counter agrees with them.
    disagreeing = TensorAt(i);
  }
  if (!disagreeing) return;
  inspection.findings.push_back(
      {.kind = "counters_disagree_with_slots",
       .severity = Severity::kWarning,
       .subject = model.stored().tensor(*disagreeing).key,
       .message = *is_trained
                      ? "the counter shows that no step was taken, but Adam's moments are trained"
                      : "the counter shows that steps were taken, but Adam's moments are all zero",
       .advice = *is_trained
                     ? "The bias correction is applied again, which distorts the first "
                       "updates. Restore the counters with the slots."
                     : "The bias correction no longer applies, so the first updates are several "
                       "times too large. Reset the counters with the slots.",
       .tensor = disagreeing});
}

}  // namespace

void CheckOptimizer(Inspection& inspection) {
  const Summary summary = Summary::Of(inspection.model);
  CheckWeightsWithoutSlots(inspection, summary);
  CheckCountersWithoutSlots(inspection, summary);
  CheckCounters(inspection);
}

}  // namespace ckptscope
