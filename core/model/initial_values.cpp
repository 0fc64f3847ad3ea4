#include "core/model/initial_values.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/model/slot_names.h"

namespace ckptscope {
namespace {

bool StartsFromZero(std::string_view slot) {
  constexpr auto kSlots = std::to_array<std::string_view>(
      {"m", "v", "vhat", "u", "vr", "vc", "momentum", "mg", "rms", "linear", "accum",
       "accum_update", "accum_grad", "accum_var", "decay_count"});
  return std::ranges::count(kSlots, slot) > 0;
}

}  // namespace

InitialValue InitialValueOf(const Inventory& inventory, size_t item) {
  using enum InitialValue::Basis;
  const std::map<TensorId, double>& recorded = inventory.model().description().initial_values;
  if (const auto found = recorded.find(inventory[item].tensor); found != recorded.end())
    return {found->second};
  const Meaning& meaning = inventory.MeaningOf(item);
  const std::string_view name = meaning.slot.empty()
                                    ? WithoutNumber(LastPart(inventory[item].ShortKey())).stem
                                    : meaning.slot.str();
  if (name == "beta1_power") return {0.9, kDefault};
  if (name == "beta2_power") return {0.999, kDefault};
  if (name == "accumulator" || (name == "accum" && meaning.optimizer == "Ftrl"))
    return {0.1, kDefault};
  // TF1 initialises the RMSProp slot to one, but Keras initialises it to zero.
  const bool is_tf1_rms = name == "rms" && LastPart(inventory[item].name).starts_with("RMSProp");
  if (is_tf1_rms || name == "_u_product" || name == "momentum_cache") return {1};
  const bool is_known = meaning.role == Role::kCounter || name == kGradientSumSlot ||
                        (StartsFromZero(name) && !meaning.is_optimizer_guessed);
  return {0, is_known ? kKnown : kUnknown};
}

bool StartsAsItsWeight(const Meaning& meaning) {
  return meaning.role == Role::kMovingAverage || meaning.slot == "slow" ||
         (meaning.slot == "z" && meaning.optimizer == "ScheduleFreeAdamW");
}

double UnsureInitialValues::Take(const Inventory& inventory, size_t item) {
  const auto [value, basis] = InitialValueOf(inventory, item);
  if (basis != InitialValue::Basis::kKnown)
    (basis == InitialValue::Basis::kDefault ? defaults_ : unknown_).push_back(inventory[item].path);
  return value;
}

std::vector<std::string> UnsureInitialValues::Notes() const {
  const auto list = [](const std::vector<std::string>& names) {
    return ListNames(names.size(), [&](size_t i) { return Printable(names[i]); });
  };
  std::vector<std::string> notes;
  if (!defaults_.empty())
    notes.push_back(fmt::format("TensorFlow's defaults are assumed for the initial values of {}.",
                                list(defaults_)));
  if (!unknown_.empty()) {
    notes.push_back(fmt::format(
        "The initial values of {} are not known, so zero is assumed. That harms training if the "
        "optimizer initialises them differently, for example from the weights.",
        list(unknown_)));
  }
  return notes;
}

}  // namespace ckptscope
