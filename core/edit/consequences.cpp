#include "core/edit/consequences.h"

#include <map>
#include <set>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/model/initial_values.h"
#include "core/model/names/positions.h"
#include "core/model/summary.h"

namespace ckptscope {
namespace {

std::string ListVariables(const Model& model, std::span<const VariableId> variables) {
  return ListNames(variables.size(),
                   [&](size_t i) { return Printable(model.NameOf(variables[i])); });
}

// Returns a null handle if `revision` no longer has the variable.
TensorHandle FirstTensorIn(const Revision& revision, const Model& model, VariableId variable) {
  const Variable& found = model.variable(variable);
  const auto tensor = revision.tensors.find(
      model.stored()
          .tensor(found.table != nullptr ? found.table->values.front() : found.tensors.front())
          .key);
  return tensor != revision.tensors.end() ? tensor->second : TensorHandle();
}

// A network's scope, and the layer's position in it.
std::optional<std::pair<std::string_view, std::string_view>> LayerPositionOf(const Model& model,
                                                                             VariableId variable) {
  const Meaning& meaning = model.meaning(variable);
  if (meaning.role != Role::kWeight && meaning.role != Role::kMovingStatistic) return std::nullopt;
  std::string_view path = meaning.path_in_model.empty() ? model.ShortKey(model.SubjectOf(variable))
                                                        : meaning.path_in_model.str();
  while (path.find('/') != std::string_view::npos) {
    path = path.substr(0, path.rfind('/'));
    if (IsPosition(LastPart(path)))
      return std::pair(path.substr(0, path.size() - LastPart(path).size()), LastPart(path));
  }
  return std::nullopt;
}

// Keras restores a layer by its position, and a model without the dropped layer renumbers the rest.
std::optional<std::string> NoteOnGap(const Revision& before, const Revision& after) {
  const Model& model = *before.model;
  if (!model.has_positional_keys() || after.tensors.size() >= before.tensors.size())
    return std::nullopt;
  using Layers = std::map<std::string_view, bool, decltype(&NaturalLess)>;
  std::map<std::string_view, Layers> networks;
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    if (const auto position = LayerPositionOf(model, id))
      networks.try_emplace(position->first, &NaturalLess).first->second[position->second] |=
          static_cast<bool>(FirstTensorIn(after, model, id));
  }
  for (const auto& [network, is_kept] : networks) {
    const auto gap = std::ranges::find(is_kept, false, &Layers::value_type::second);
    if (std::none_of(gap, is_kept.end(), [](const auto& layer) { return layer.second; })) continue;
    return fmt::format(
        "The layers after {}{} keep their old position, so a model built without that layer does "
        "not restore them. To close the gap, warm start such a model from this checkpoint, which "
        "pairs layers by name.",
        Printable(network), Printable(gap->first));
  }
  return std::nullopt;
}

// A Keras optimizer keeps all its slots in one list, which is restored by position too.
std::optional<std::string> NoteOnGapInSlots(const Revision& before, const Revision& after) {
  const Model& model = *before.model;
  // The writers that work from the original's files close such gaps.
  if (after.tensors.size() >= before.tensors.size() ||
      !before.original->description().optimizer_scopes.empty())
    return std::nullopt;
  std::map<std::string_view, bool, decltype(&NaturalLess)> is_kept(&NaturalLess);
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    const std::string_view key = model.ShortKey(model.SubjectOf(id));
    if (model.variable(id).slot_of && IsPosition(LastPart(key)))
      is_kept[key] = static_cast<bool>(FirstTensorIn(after, model, id));
  }
  const auto list_of = [](std::string_view key) { return key.substr(0, key.rfind('/')); };
  const auto gap = std::ranges::adjacent_find(is_kept, [&](const auto& slot, const auto& next) {
    return !slot.second && next.second && list_of(slot.first) == list_of(next.first);
  });
  if (gap == is_kept.end()) return std::nullopt;
  return fmt::format(
      "The slots after {} keep their old position in the optimizer's list, so an optimizer built "
      "for the smaller model cannot restore them. Strip the optimizer, or warm start such a model "
      "from this checkpoint and carry the optimizer over.",
      Printable(gap->first));
}

// A tie does not matter to a step that treats all slots alike.
std::optional<std::string> NoteOnGuessedSlots(const Revision& before, const Revision& after) {
  const Model& model = *before.model;
  std::set<VariableId> weights;
  bool spares_some = false;
  const std::vector<TensorChange> changes =
      std::ranges::any_of(model.description().meanings, &Meaning::is_tie_guessed)
          ? ChangesBetween(before, after)
          : std::vector<TensorChange>();
  std::set<std::string_view> changed;
  for (const TensorChange& change : changes) {
    if (change.kind != TensorChange::Kind::kRenamed) changed.insert(change.key());
  }
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    const std::optional<VariableId> weight = model.variable(id).slot_of;
    if (!weight || !model.meaning(id).is_tie_guessed || model.meaning(id).role == Role::kCounter)
      continue;
    if (changed.contains(model.SubjectOf(id))) weights.insert(*weight);
    spares_some = spares_some || !changed.contains(model.SubjectOf(id));
  }
  if (weights.empty() || !spares_some) return std::nullopt;
  return fmt::format(
      "This also changes the slots of {}. The file does not say which slots those are, so they are "
      "guessed from their order and shapes. Check the guess, or strip the optimizer first.",
      ListVariables(model, std::vector(weights.begin(), weights.end())));
}

struct WeightChanges {
  bool has_other_shapes = false;
  std::vector<VariableId> with_stale_copies;
};

WeightChanges WeightChangesOf(const Revision& before, const Revision& after) {
  const Model& model = *before.model;
  WeightChanges changes;
  for (size_t i = 0; i < model.variables().size(); ++i) {
    const auto id = static_cast<VariableId>(i);
    if (model.meaning(id).role != Role::kWeight) continue;
    const TensorHandle was = FirstTensorIn(before, model, id);
    const TensorHandle is = FirstTensorIn(after, model, id);
    if (!is || is == was) continue;
    changes.has_other_shapes |= is.info().shape != was.info().shape;
    if (std::ranges::any_of(model.variable(id).slots, [&](VariableId slot) {
          return model.meaning(slot).role == Role::kSlot &&
                 StartsAsItsWeight(model.meaning(slot)) &&
                 FirstTensorIn(after, model, slot) == FirstTensorIn(before, model, slot);
        }))
      changes.with_stale_copies.push_back(id);
  }
  return changes;
}

}  // namespace

std::vector<std::string> ConsequencesOf(const Revision& before, const Revision& after) {
  std::vector<std::string> notes;
  const Summary summary = Summary::Of(*after.model);
  if (!summary.counters_without_slots.empty() &&
      Summary::Of(*before.model).counters_without_slots.empty()) {
    notes.push_back(fmt::format(
        "The optimizer's slots are gone, but not its counters: {}. A partial restore loads the "
        "counters and leaves the moments at zero. Stripping the optimizer drops the counters too.",
        ListVariables(*after.model, summary.counters_without_slots)));
  }
  for (const auto note_on : {NoteOnGuessedSlots, NoteOnGap, NoteOnGapInSlots}) {
    if (std::optional<std::string> gap = note_on(before, after)) notes.push_back(*std::move(gap));
  }

  const WeightChanges changes = WeightChangesOf(before, after);
  if (changes.has_other_shapes && !summary.slots_without_weights.empty()) {
    notes.push_back(fmt::format(
        "The weight is not known for {}. Such slots keep their shapes, and a restore fails if one "
        "belongs to a weight that changed. Stripping the optimizer drops them.",
        ListVariables(*after.model, summary.slots_without_weights)));
  }
  if (!changes.with_stale_copies.empty()) {
    notes.push_back(
        fmt::format("The optimizer keeps its own copy of {}, and training will pull the new values "
                    "back towards it. Resetting the optimizer renews the copy.",
                    ListVariables(*before.model, changes.with_stale_copies)));
  }
  return notes;
}

}  // namespace ckptscope
