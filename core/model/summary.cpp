#include "core/model/summary.h"

#include <algorithm>
#include <map>
#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/numbers.h"
#include "core/base/text.h"

namespace ckptscope {

namespace {

int64_t ElementCountOf(const Model& model, const Variable& variable) {
  if (variable.table == nullptr)
    return ElementCount(model.stored().tensor(variable.tensors.front()).shape);
  int64_t count = 0;
  for (const TensorId part : variable.table->values)
    count = SaturatingAdd(count, ElementCount(model.stored().tensor(part).shape));
  return count;
}

bool NeedsSlots(const Model& model, VariableId counter) {
  const Meaning& meaning = model.meaning(counter);
  const std::string_view name = LastPart(model.ShortKey(model.SubjectOf(counter)));
  return meaning.is_optimizer_counter &&
         (name.starts_with("beta") || (!meaning.optimizer.empty() && meaning.optimizer != "SGD"));
}

// Adam needs both m and v.
bool HasUsableSlots(const Model& model, VariableId weight) {
  const auto is_slot = [&](VariableId slot) { return model.meaning(slot).role == Role::kSlot; };
  const auto is_adams = [&](VariableId slot) { return model.meaning(slot).optimizer == "Adam"; };
  const auto& slots = model.variable(weight).slots;
  return std::ranges::any_of(slots, is_slot) &&
         (std::ranges::none_of(slots, is_adams) ||
          (model.FindSlot(weight, "m") && model.FindSlot(weight, "v")));
}

// The parts of a path before and after one component, and the variable's shape.
using Surroundings = std::tuple<std::string_view, std::string_view, Shape>;

void ForEachPart(const Model& model, VariableId variable,
                 absl::FunctionRef<void(std::string_view, Surroundings)> visit) {
  const std::string& in_model = model.meaning(variable).path_in_model.str();
  const std::string_view path =
      in_model.empty() ? model.ShortKey(model.SubjectOf(variable)) : in_model;
  const Shape& shape = model.stored().tensor(model.variable(variable).tensors.front()).shape;
  for (size_t start = 0, end = path.find('/'); end != std::string_view::npos;
       start = end + 1, end = path.find('/', start))
    visit(path.substr(start, end - start), {path.substr(0, start), path.substr(end), shape});
}

// In reinforcement learning, a target network is a copy of a trained network, and has no slots.
void RemoveTargetNetworks(const Model& model, std::vector<VariableId>& without_slots) {
  std::multimap<Surroundings, VariableId> targets;
  for (const VariableId weight : without_slots) {
    ForEachPart(model, weight, [&](std::string_view part, Surroundings rest) {
      const std::string lower = absl::AsciiStrToLower(std::string(part));
      if (absl::StrContains(lower, "target") && !absl::StrContains(lower, "emb"))
        targets.emplace(std::move(rest), weight);
    });
  }
  std::set<VariableId> copies;
  for (size_t i = 0; i < model.variables().size() && !targets.empty(); ++i) {
    if (model.variables()[i].slots.empty()) continue;
    ForEachPart(model, static_cast<VariableId>(i), [&](std::string_view, const Surroundings& rest) {
      while (const auto copy = targets.extract(rest)) copies.insert(copy.mapped());
    });
  }
  std::erase_if(without_slots, [&](VariableId weight) { return copies.contains(weight); });
}

}  // namespace

Summary Summary::Of(const Model& model) {
  Summary summary{.remarks = model.description().remarks};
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
                                                          : meaning.optimizer.str());
    // Recommenders-Addons has empty placeholders for a table and its slots.
    if (variable.table == nullptr && ElementCountOf(model, variable) == 0) continue;
    if (meaning.role == Role::kSlot && !variable.slot_of)
      summary.slots_without_weights.push_back(id);
    if (NeedsSlots(model, id)) summary.counters_without_slots.push_back(id);
    if (meaning.role != Role::kWeight || model.stored().tensor(variable.tensors.front()).is_lost())
      continue;
    ++summary.weights;
    summary.parameters = SaturatingAdd(summary.parameters, ElementCountOf(model, variable));

    if (HasUsableSlots(model, id)) {
      ++summary.weights_with_slots;
    } else if (meaning.trainable != false) {
      summary.weights_without_slots.push_back(id);
    }
  }
  if (!summary.optimizers.empty()) {
    summary.counters_without_slots.clear();
    RemoveTargetNetworks(model, summary.weights_without_slots);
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
  std::string text = counters_without_slots.empty()
                         ? "No optimizer state is saved."
                         : "The optimizer's counters are saved, but none of its slots.";

  if (state() != OptimizerState::kAbsent) {
    const std::string trained =
        Counted(weights_with_slots + std::ssize(weights_without_slots), "weight");
    text = state() == OptimizerState::kFull
               ? fmt::format("Full state of {}, for {}.", fmt::join(optimizers, ", "), trained)
               : fmt::format("Partial state of {}, for {} of {}.", fmt::join(optimizers, ", "),
                             FormatCount(weights_with_slots), trained);
  }
  if (!slots_without_weights.empty())
    text += fmt::format(" The weight is not known for {}.",
                        Counted(std::ssize(slots_without_weights), "slot"));
  for (const std::string& remark : remarks) text += " " + remark;
  if (bytes_in_copies > 0) text += " Its weights are stored twice.";
  const double model = bytes_of(Role::kWeight) + bytes_of(Role::kMovingStatistic) -
                       static_cast<double>(bytes_in_copies);
  const double all = std::accumulate(bytes_by_role.begin(), bytes_by_role.end(), 0.0);
  if (model > 0 && all > 1.2 * model)
    text += fmt::format(" The checkpoint is {:.1f} times the size of the model.", all / model);
  return text;
}

std::string Summary::DescribeSize() const {
  return fmt::format("{} parameter{} in {}{}", FormatCompactCount(parameters),
                     parameters == 1 ? "" : "s", Counted(weights, "weight"),
                     optimizers.empty() ? "" : ", plus optimizer state");
}

}  // namespace ckptscope
