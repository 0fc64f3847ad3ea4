#include "core/variables/initial_values.h"

#include "core/variables/slot_names.h"

namespace ckptscope {

InitialValue InitialValueOf(const Inventory& inventory, size_t item) {
  const std::string& key = inventory[item].key;
  if (const std::optional<Graph>& graph = inventory.model().graph()) {
    const auto found = graph->variables.find(key);
    if (found != graph->variables.end() && found->second.initial_value)
      return {*found->second.initial_value};
  }
  const Meaning& meaning = inventory.MeaningOf(item);
  const std::string_view name =
      meaning.slot.empty() ? WithoutNumber(LastPart(ShortKey(key))).stem : meaning.slot;
  if (name == "beta1_power") return {0.9, /*is_assumed=*/true};
  if (name == "beta2_power") return {0.999, /*is_assumed=*/true};
  if (name == "accumulator" || (name == "accum" && meaning.optimizer == "Ftrl"))
    return {0.1, /*is_assumed=*/true};
  // Keras starts its RMSprop from zero.
  const bool is_tf1_rms = name == "rms" && LastPart(inventory[item].name).starts_with("RMSProp");
  return {is_tf1_rms || name == "_u_product" ? 1.0 : 0.0};
}

}  // namespace ckptscope
