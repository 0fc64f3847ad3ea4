#include "core/formats/tensorflow/meaning/object_meanings.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/base/status.h"
#include "core/formats/tensorflow/meaning/keys.h"
#include "core/formats/tensorflow/meaning/object_tree.h"
#include "core/formats/tensorflow/meaning/slot_keys.h"
#include "core/model/slot_names.h"

namespace ckptscope {
namespace {

using Object = ObjectTree::Object;
using Items = ObjectTree::Items;

struct SlotList {
  std::string_view edge;
  SlotKind slot;
};

// The lists in which Keras 2.11 and later keep each kind of slot.
constexpr auto kSlotLists = std::to_array<SlotList>({
    {"_momentums", {"Adam", "m"}},
    {"_velocities", {"Adam", "v"}},
    {"_velocity_hats", {"Adam", "vhat"}},
    {"momentums", {"SGD", "momentum"}},
    {"_m", {"Adamax", "m"}},
    {"_u", {"Adamax", "u"}},
    {"_average_gradients", {"RMSProp", "mg"}},
    {"_accumulators", {"Adagrad", "accumulator"}},
    {"_linears", {"Ftrl", "linear"}},
    {"_accumulated_grads", {"Adadelta", "accum_grad"}},
    {"_accumulated_delta_vars", {"Adadelta", "accum_var"}},
    {"_r", {"Adafactor", "vr"}},
    {"_c", {"Adafactor", "vc"}},
    {"_v", {"Adafactor", "v"}},
    {"_accumulated_gradients", {"", kGradientSumSlot}},
    {"_model_variables_moving_average", {"", kAverageSlot}},
});

// Children that only one optimizer has. They identify an optimizer that the user has renamed.
constexpr auto kIdentifyingChildren = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"beta1_power", "Adam"},
    {"_average_gradients", "RMSProp"},
    {"_u_product", "Nadam"},
    {"momentum_cache", "Nadam"},
    {"sma_threshold", "RectifiedAdam"},
    {"adam_velocities", "Muon"},
    {"lh_base_optimizer", "Lookahead"},
});

// Sonnet's optimizers keep a list for each slot, but no list of the weights.
constexpr auto kSonnetLists = std::to_array<SlotList>({
    {"m", {"Sonnet's Adam", "m"}},
    {"v", {"Sonnet's Adam", "v"}},
    {"accumulated_momentum", {"Momentum", "momentum"}},
    {"mom", {"RMSProp", "momentum"}},
    {"ms", {"RMSProp", "rms"}},
    {"mg", {"RMSProp", "mg"}},
});

// Some optimizers reuse another optimizer's list name for a different kind of slot.
SlotKind WithOptimizersSlotName(SlotKind kind) {
  if (kind.optimizer == "RMSProp" && kind.name == "v") kind.name = "rms";
  if ((kind.optimizer == "RMSProp" || kind.optimizer == "Lion") && kind.name == "m")
    kind.name = "momentum";
  if (kind.optimizer == "ScheduleFreeAdamW" && kind.name == "m") kind.name = "z";
  return kind;
}

// Converts the suffix of a Keras 3 slot's name to the usual name for that slot.
std::string_view UsualSlotName(std::string_view ending) {
  if (ending == "velocity") return "v";
  if (ending == "average") return kAverageSlot;
  return ending == "gradient_accumulator" ? kGradientSumSlot : ending;
}

// This class follows at most two edges, so cycles are harmless.
class ObjectReader {
 public:
  ObjectReader(const Checkpoint& checkpoint, const ObjectTree& objects,
               std::vector<Meaning>& meanings)
      : checkpoint_(checkpoint), objects_(objects), meanings_(meanings) {}

  void ReadNames(const Graph* graph) {
    for (size_t number = 0; number < objects_.size(); ++number) {
      const std::optional<TensorId> tensor = objects_.TensorOf(number);
      if (!tensor) continue;
      Meaning& meaning = MeaningOf(*tensor);
      meaning.name = std::ranges::find(objects_[number].values(), checkpoint_.tensor(*tensor).key,
                                       &wire::ObjectGraph::SavedValue::key)
                         ->variable_name();
      if (graph != nullptr && graph->objects.contains(number)) {
        const SavedObject& saved = graph->objects.at(number);
        meaning.trainable = saved.trainable;
        if (meaning.name.empty()) meaning.name = saved.name;
      }
      by_name_[meaning.name].push_back(*tensor);
    }
  }

  void ReadOptimizers() {
    bool lists_weights = false;
    for (size_t number = 0; number < objects_.size(); ++number) {
      const Object& object = objects_[number];
      ReadSonnetLists(object);
      const bool has_lists = KeepsSlotsInLists(object);
      if (!has_lists && object.slots().empty() && !ObjectTree::Child(object, "beta_1")) continue;
      const Optimizer optimizer = Identify(object);
      ReadCounter(object, optimizer.name);
      ReadSlotLinks(object, optimizer);
      if (has_lists) ReadSlotLists(object, optimizer);
      lists_weights |= ObjectTree::Child(object, "_trainable_variables").has_value();
    }
    if (!lists_weights) return;
    objects_.ForEachPath(1, KeepsSlotsInLists, [&](TensorId tensor, std::string path) {
      if (path != ShortKey(checkpoint_.tensor(tensor).key))
        MeaningOf(tensor).path_in_model = std::move(path);
    });
  }

 private:
  struct Optimizer {
    std::string_view name;  // May be empty.
    bool is_guessed = true;
  };

  Meaning& MeaningOf(TensorId tensor) const { return meanings_[IndexOf(tensor)]; }
  const Shape& ShapeOf(TensorId tensor) const { return checkpoint_.tensor(tensor).shape; }

  std::optional<TensorId> VariableIn(const Object& object, std::string_view name) const {
    return objects_.TensorOf(ObjectTree::Child(object, name).value_or(SIZE_MAX));
  }

  // The optimizer's name appears in the names of its own variables, as in "Adam/iter".
  Optimizer Identify(const Object& optimizer) const {
    Items own = objects_.ItemsOf(optimizer, "_variables");
    for (const auto& edge : optimizer.children()) own.push_back(objects_.TensorOf(edge.object()));
    for (const auto& link : optimizer.slots()) own.push_back(objects_.TensorOf(link.slot()));
    for (const std::optional<TensorId>& tensor : own) {
      std::string_view name = tensor ? std::string_view(MeaningOf(*tensor).name) : "";
      if (name.starts_with("training/")) name.remove_prefix(name.find('/') + 1);
      if (const auto known = KnownOptimizer(name.substr(0, name.find('/')))) return {*known, false};
    }
    for (const auto& [child, name] : kIdentifyingChildren) {
      if (ObjectTree::Child(optimizer, child)) return {name, false};
    }
    // In Keras 2, each list name belongs to one optimizer. Keras 3, whose counter name has a scope,
    // reuses the list names.
    const std::optional<TensorId> counter = VariableIn(optimizer, "_iterations");
    const bool is_keras2 = counter && MeaningOf(*counter).name == "iteration";
    for (const SlotList& list : kSlotLists) {
      if (ObjectTree::Child(optimizer, list.edge) && !list.slot.optimizer.empty() &&
          list.edge != "_accumulators")
        return {list.slot.optimizer, !is_keras2};
    }
    return {};
  }

  void ReadCounter(const Object& optimizer, std::string_view name) {
    for (const char* edge : {"iter", "_iterations"}) {
      if (const std::optional<TensorId> counter = VariableIn(optimizer, edge))
        MeaningOf(*counter).optimizer = name;
    }
  }

  void Link(TensorId slot, std::optional<TensorId> weight, SlotKind kind, const char* why) {
    MeaningOf(slot).DecideSlot(weight, WithOptimizersSlotName(kind), why);
  }

  void ReadSlotLinks(const Object& object, Optimizer optimizer) {
    for (const auto& link : object.slots()) {
      const std::optional<TensorId> slot = objects_.TensorOf(link.slot());
      if (!slot) continue;
      SlotKind kind = GuessLinkedSlot(link.name());
      if (!optimizer.name.empty()) kind = {optimizer.name, kind.name, optimizer.is_guessed};
      MeaningOf(*slot).DecideSlot(objects_.TensorOf(link.weight()), kind,
                                  "the object graph links it to this weight");
    }
  }

  void ReadSlotLists(const Object& object, Optimizer optimizer) {
    const Items weights = objects_.ItemsOf(object, "_trainable_variables");
    for (const std::optional<TensorId>& weight : weights) {
      if (!weight) continue;
      MeaningOf(*weight).Decide(Role::kWeight,
                                "the optimizer lists it among the variables that it trains");
      MeaningOf(*weight).trainable = MeaningOf(*weight).trainable.value_or(true);
    }
    for (const SlotList& list : kSlotLists) {
      LinkList(objects_.ItemsOf(object, list.edge), weights,
               {optimizer.name.empty() ? list.slot.optimizer : optimizer.name, list.slot.name,
                optimizer.is_guessed});
    }
    const Items all = objects_.ItemsOf(object, "_variables");
    if (optimizer.name == "Adafactor") LinkFactors(all, weights);
    LinkUnlisted(all, weights, optimizer);
  }

  void ReadSonnetLists(const Object& object) {
    for (const SlotList& list : kSonnetLists) {
      Items slots = objects_.ItemsOf(object, list.edge);
      // A model may have such a list too, but its variables would not be in a scope of the same
      // name.
      const std::string scope = "/" + std::string(list.edge) + "/";
      if (slots.empty() || !std::ranges::all_of(slots, [&](std::optional<TensorId> slot) {
            return slot && ("/" + MeaningOf(*slot).name).find(scope) != std::string::npos;
          }))
        continue;
      LinkList(slots, {}, list.slot);
      if (const std::optional<TensorId> counter = VariableIn(object, "step")) {
        MeaningOf(*counter).is_optimizer_counter = true;
        MeaningOf(*counter).optimizer = list.slot.optimizer;
      }
    }
  }

  void LinkList(const Items& slots, const Items& weights, SlotKind kind) {
    std::set<TensorId> taken;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (!slots[i]) continue;
      if (i < weights.size()) {
        Link(*slots[i], weights[i], kind,
             "it has the same position as this weight in the optimizer's lists");
      } else {
        LinkByName(*slots[i], kind, taken);
      }
    }
  }

  // Keras 2 records the link only in the slot's name, as in "Adam/m/dense/kernel".
  void LinkByName(TensorId slot, SlotKind kind, std::set<TensorId>& taken) {
    std::string_view name = MeaningOf(slot).name;
    for (int scopes = 0; scopes < 4 && name.find('/') != std::string_view::npos; ++scopes) {
      name.remove_prefix(name.find('/') + 1);
      const auto found = by_name_.find(name);
      if (found == by_name_.end()) continue;
      for (const TensorId weight : found->second) {
        const bool fits = kind.optimizer == "Adafactor" || ShapeOf(weight) == ShapeOf(slot);
        if (!fits || MeaningOf(weight).slot_of || !taken.insert(weight).second) continue;
        Link(slot, weight, kind,
             found->second.size() == 1 ? "the optimizer lists it, under this weight's name"
                                       : "a guess by order: its name matches several weights");
        return;
      }
    }
    Link(slot, std::nullopt, kind, "the optimizer lists it, but its weight was not found");
  }

  // Newer versions of Adafactor fill no lists. Their last variables are three slots per weight.
  void LinkFactors(const Items& all, const Items& weights) {
    if (all.size() < 3 * weights.size()) return;
    const auto factors = std::span(all).last(3 * weights.size());
    for (size_t i = 0; i < weights.size(); ++i) {
      const std::optional<TensorId> v = factors[(3 * i) + 2];
      if (v && weights[i] && ShapeOf(*v) != ShapeOf(*weights[i])) return;
    }
    for (size_t i = 0; i < factors.size(); ++i) {
      if (factors[i])
        Link(*factors[i], weights[i / 3], {"Adafactor", std::array{"vr", "vc", "v"}.at(i % 3)},
             "by its position among the optimizer's variables");
    }
  }

  // Keras 3 calls a slot "<optimizer>/<the weight's path, with _ for />_<slot>".
  void LinkUnlisted(const Items& all, const Items& weights, Optimizer optimizer) {
    std::multimap<std::string, TensorId, std::less<>> by_flat_name;
    for (const std::optional<TensorId>& weight : weights) {
      if (!weight) continue;
      std::string name = MeaningOf(*weight).name;
      std::ranges::replace(name, '/', '_');
      by_flat_name.emplace(std::move(name), *weight);
    }
    std::set<std::pair<TensorId, std::string_view>> taken;
    const auto link = [&](TensorId slot) {
      const std::string_view name = LastPart(MeaningOf(slot).name);
      for (size_t cut = name.rfind('_'); cut != std::string_view::npos && cut > 0;
           cut = name.rfind('_', cut - 1)) {
        const std::string_view ending = name.substr(cut + 1);
        for (auto [each, end] = by_flat_name.equal_range(name.substr(0, cut)); each != end;
             ++each) {
          if (ShapeOf(each->second) != ShapeOf(slot) || !taken.emplace(each->second, ending).second)
            continue;
          Link(slot, each->second, {optimizer.name, UsualSlotName(ending), optimizer.is_guessed},
               "the optimizer lists it, under this weight's name");
          return;
        }
      }
    };
    for (const std::optional<TensorId>& slot : all) {
      if (!slot || MeaningOf(*slot).evidence != nullptr) continue;
      link(*slot);
      if (!ShapeOf(*slot).empty())
        Link(*slot, std::nullopt, {optimizer.name, "", optimizer.is_guessed},
             "it is one of the optimizer's own variables, but its weight is not known");
    }
  }

  const Checkpoint& checkpoint_;
  const ObjectTree& objects_;
  std::vector<Meaning>& meanings_;
  std::map<std::string, std::vector<TensorId>, std::less<>> by_name_;
};

}  // namespace

bool KeepsSlotsInLists(const Object& object) {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(object.children(), name, &wire::ObjectGraph::Edge::name) > 0;
  };
  // Ignore short names, since a model may have its own "_u" or "_v".
  const auto has_list = [&](const SlotList& list) {
    return list.edge.size() > 2 && has(list.edge);
  };
  return has("_variables") && (has("_iterations") || std::ranges::any_of(kSlotLists, has_list));
}

absl::Status ApplyObjectGraph(const Checkpoint& checkpoint, const Graph* graph,
                              std::vector<Meaning>& meanings) {
  CKPT_ASSIGN_OR_RETURN(const ObjectTree objects, ObjectTree::Read(checkpoint));
  ObjectReader reader(checkpoint, objects, meanings);
  reader.ReadNames(graph);
  reader.ReadOptimizers();
  return absl::OkStatus();
}

std::vector<std::vector<std::string>> OtherPathsOf(const Checkpoint& checkpoint) {
  constexpr int kMostPaths = 12;
  std::vector<std::vector<std::string>> paths(checkpoint.tensors().size());
  const absl::StatusOr<ObjectTree> objects = ObjectTree::Read(checkpoint);
  if (!objects.ok()) return paths;
  objects->ForEachPath(
      kMostPaths, [](const Object&) { return false; },
      [&](TensorId tensor, std::string path) {
        if (path != ShortKey(checkpoint.tensor(tensor).key))
          paths[IndexOf(tensor)].push_back(std::move(path));
      });
  return paths;
}

}  // namespace ckptscope
