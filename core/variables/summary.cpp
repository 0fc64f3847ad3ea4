#include "core/variables/summary.h"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/base/numbers.h"
#include "core/base/text.h"

namespace ckptscope {

Summary Summary::Of(const Model& model) {
  Summary summary;
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    const Variable& variable = model.variable(id);
    const Meaning& meaning = model.meaning(id);
    int64_t& bytes = summary.bytes_by_role.at(static_cast<size_t>(meaning.role));
    bytes = SaturatingAdd(bytes, model.BytesOf(id));
    if (variable.has_copies)
      summary.bytes_in_copies = SaturatingAdd(summary.bytes_in_copies, model.BytesOf(id) / 2);
    if (meaning.role == Role::kSlot)
      summary.optimizers.insert(meaning.optimizer.empty() ? "an unknown optimizer"
                                                          : meaning.optimizer);
    if (meaning.role != Role::kWeight) continue;

    // Half of Adam's pair is no use.
    const auto is_slot = [&](VariableId slot) { return model.meaning(slot).role == Role::kSlot; };
    const auto lacks_v = [&](VariableId slot) {
      return model.meaning(slot).optimizer == "Adam" &&
             (!model.FindSlot(id, "m") || !model.FindSlot(id, "v"));
    };
    if (std::ranges::any_of(variable.slots, is_slot) &&
        std::ranges::none_of(variable.slots, lacks_v)) {
      ++summary.weights_with_slots;
    } else if (meaning.trainable != false) {
      summary.weights_without_slots.push_back(id);
    }
  }
  return summary;
}

OptimizerState Summary::state() const {
  if (optimizers.empty()) return OptimizerState::kAbsent;
  return weights_without_slots.empty() ? OptimizerState::kFull : OptimizerState::kPartial;
}

std::string Summary::Sentence() const {
  const auto bytes_of = [&](Role role) {
    return static_cast<double>(bytes_by_role.at(static_cast<size_t>(role)));
  };
  std::string text = "No optimizer state is saved.";
  if (state() != OptimizerState::kAbsent) {
    const std::string weights =
        Counted(weights_with_slots + std::ssize(weights_without_slots), "weight");
    text = state() == OptimizerState::kFull
               ? fmt::format("Full state of {}, for {}.", fmt::join(optimizers, ", "), weights)
               : fmt::format("Partial state of {}, for {} of {}.", fmt::join(optimizers, ", "),
                             FormatCount(weights_with_slots), weights);
  }
  if (bytes_in_copies > 0) text += " Its weights are stored twice.";
  const double model = bytes_of(Role::kWeight) + bytes_of(Role::kMovingStatistic) -
                       static_cast<double>(bytes_in_copies);
  const double all = std::accumulate(bytes_by_role.begin(), bytes_by_role.end(), 0.0);
  if (model > 0 && all > 1.2 * model)
    text += fmt::format(" The checkpoint is {:.1f} times the size of the model.", all / model);
  return text;
}

}  // namespace ckptscope
