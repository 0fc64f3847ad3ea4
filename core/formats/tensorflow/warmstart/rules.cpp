#include "core/formats/tensorflow/warmstart/rules.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/formats/tensorflow/meaning/describe.h"
#include "core/formats/tensorflow/saving/save_bundle.h"
#include "core/formats/tensorflow/warmstart/forms.h"
#include "core/formats/tensorflow/warmstart/predictors.h"
#include "core/model/table_tensors.h"

namespace ckptscope {
namespace {

void AddFromGraph(const Inventory& side, size_t item, const GraphVariable& variable,
                  ProgramNames& program) {
  program.default_keys.push_back(variable.name);
  for (const VariableNode& node : variable.nodes) {
    const bool fits = node.part && FitsIn(*node.part, side[item].shape);
    program.names.push_back(
        {.name = node.name + ":0",
         .item = item,
         .part = fits ? node.part : std::nullopt,
         .is_trainable = variable.trainable.value_or(side[item].role == Role::kWeight),
         .is_resource = node.is_resource,
         .is_in_store = node.is_in_store});
  }
}

void AddGuesses(const Inventory& side, size_t number, ProgramNames& program) {
  const Item& item = side[number];
  const std::string& key =
      program.default_keys.emplace_back(side.has_positional_keys() ? item.name : item.key);
  if (item.table != nullptr) {
    for (std::string& stem : StemsOf(side.model().stored(), *item.table))
      program.names.push_back({.name = std::move(stem), .item = number});
    return;
  }
  GraphName name{
      .name = key + ":0",
      .item = number,
      .is_trainable = side.MeaningOf(number).trainable.value_or(item.role == Role::kWeight),
      .is_in_store = !side.has_positional_keys() && !item.IsOptimizerCounter()};
  std::vector<Box> parts(side.ValuesOf(number).info().slices.begin(),
                         side.ValuesOf(number).info().slices.end());
  if (parts.size() < 2 || side.has_positional_keys()) {
    program.names.push_back(std::move(name));
    return;
  }
  std::ranges::sort(parts, [](const Box& a, const Box& b) {
    return std::ranges::lexicographical_compare(a, b, {}, &Extent::start, &Extent::start);
  });
  // In a slot's name, the partition mark comes right after the weight's name.
  const std::string& weight = side[item.weight.value_or(number)].key;
  const size_t mark = IsInScope(key, weight) ? weight.size() : key.size();
  for (size_t i = 0; i < parts.size(); ++i) {
    name.name = fmt::format("{}/part_{}{}:0", key.substr(0, mark), i, key.substr(mark));
    name.part = parts[i];
    program.names.push_back(name);
  }
}

ProgramNames NameVariables(const Inventory& side) {
  const std::optional<Graph>& graph = GraphOf(side.model());
  // The nodes of a TF2 SavedModel are not named as the program's variables were.
  ProgramNames program{.are_from_graph =
                           graph && graph->objects.empty() && !side.has_positional_keys()};
  if (program.are_from_graph) program.unsaved = graph->unsaved_variables;
  for (size_t i = 0; i < side.size(); ++i) {
    program.first_names.push_back(program.names.size());
    if (program.are_from_graph && graph->variables.contains(side[i].key) &&
        side[i].table == nullptr) {
      AddFromGraph(side, i, graph->variables.at(side[i].key), program);
    } else {
      AddGuesses(side, i, program);
    }
  }
  program.first_names.push_back(program.names.size());
  return program;
}

absl::StatusOr<Draft> WithNotesOnPaths(const Mapping& mapping, Draft draft) {
  for (const SidePtr& source : mapping.inputs.sources) {
    if (auto note = NoteOnPatternInPath(source->model().save().address.path()))
      draft.notes.push_back(*std::move(note));
  }
  return draft;
}

template <Form Kind>
constexpr WarmStartForm GraphForm(std::string_view name, std::string_view summary) {
  const bool is_json = Kind == Form::kPatterns;
  return {name,
          summary,
          is_json ? "JSON" : "Python",
          is_json ? "json" : "py",
          [](const Mapping& mapping) { return ObstacleForGraphForm(mapping, Kind); },
          [](const Mapping& mapping, const std::string& stem, const Work& /*work*/) {
            return WithNotesOnPaths(mapping, DraftGraphForm(mapping, Kind, stem));
          }};
}

constexpr std::array kForms = {
    GraphForm<Form::kWarmStart>("warm-start", "code for tf.train.warm_start"),
    GraphForm<Form::kAssignmentMap>("assignment-map", "code for init_from_checkpoint"),
    GraphForm<Form::kSaver>("saver", "code for a Saver, which loads tables too"),
    GraphForm<Form::kEstimator>("estimator", "WarmStartSettings for an Estimator"),
    WarmStartForm{"keras", "code for a Keras 2 or 3 model", "Python", "py", ObstacleForKeras,
                  [](const Mapping& mapping, const std::string& stem, const Work& work) {
                    absl::StatusOr<Draft> draft = DraftKeras(mapping, stem, work);
                    return draft.ok() && !draft->checkpoint
                               ? WithNotesOnPaths(mapping, *std::move(draft))
                               : draft;
                  }},
    GraphForm<Form::kPatterns>("patterns", "a JSON list for vars_to_warm_start")};

std::string_view UsualExportForm(const Side& target) {
  if (target.has_positional_keys()) return "keras";
  return target.has_deeprec_tables() ? "saver" : "";
}

}  // namespace

const WarmStartRules kTensorFlowWarmStart{NameVariables, Predict, kForms, UsualExportForm};

}  // namespace ckptscope
