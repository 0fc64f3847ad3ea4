#include "core/variables/object_meanings.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <object_graph.pb.h>

#include "core/base/text.h"
#include "core/variables/slot_names.h"

namespace ckptscope {
namespace {

using Object = wire::ObjectGraph::Object;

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

// Nothing here walks further than two edges, so cycles do no harm.
class ObjectReader {
 public:
  ObjectReader(const Checkpoint& checkpoint, const wire::ObjectGraph& objects,
               std::vector<Meaning>& meanings)
      : checkpoint_(checkpoint),
        objects_(objects),
        meanings_(meanings),
        tensors_(objects.objects_size()) {}

  void ReadNames(const Graph* graph) {
    for (size_t number = 0; number < tensors_.size(); ++number) {
      for (const auto& value : ObjectAt(number).values()) {
        if (value.kind() == "VARIABLE_VALUE") tensors_[number] = checkpoint_.Find(value.key());
        if (!tensors_[number]) continue;
        Meaning& meaning = meanings_[IndexOf(*tensors_[number])];
        meaning.name = value.variable_name();
        if (graph != nullptr && graph->objects.contains(number)) {
          const SavedObject& saved = graph->objects.at(number);
          meaning.trainable = saved.trainable;
          if (meaning.name.empty()) meaning.name = saved.name;
        }
        by_name_[meaning.name].push_back(*tensors_[number]);
        break;
      }
    }
  }

  void ReadOptimizers() {
    for (const Object& object : objects_.objects()) {
      const bool has_lists = KeepsSlotsInLists(object);
      if (!has_lists && object.slots().empty()) continue;
      const std::optional<std::string_view> name = NameOfOptimizer(object);
      ReadSlotLinks(object, name);
      if (has_lists) ReadSlotLists(object, name);
    }
  }

 private:
  using Items = std::vector<std::optional<TensorId>>;

  const Object& ObjectAt(size_t number) const {
    return number < tensors_.size() ? objects_.objects(static_cast<int>(number))
                                    : Object::default_instance();
  }
  std::optional<TensorId> TensorOf(size_t number) const {
    return number < tensors_.size() ? tensors_[number] : std::nullopt;
  }
  Meaning& MeaningOf(TensorId tensor) const { return meanings_[IndexOf(tensor)]; }

  static std::optional<size_t> Child(const Object& object, std::string_view name) {
    const auto edge = std::ranges::find(object.children(), name, &wire::ObjectGraph::Edge::name);
    return edge != object.children().end() ? std::optional<size_t>(edge->object()) : std::nullopt;
  }

  // An edge's name is its place in the list; items that are not variables have no edge.
  Items ItemsOf(const Object& object, std::string_view list) const {
    Items items;
    for (const auto& edge : ObjectAt(Child(object, list).value_or(SIZE_MAX)).children()) {
      const size_t place = std::strtoul(edge.name().c_str(), nullptr, 10);
      if (place >= tensors_.size()) continue;
      items.resize(std::max(items.size(), place + 1));
      items[place] = TensorOf(edge.object());
    }
    return items;
  }

  // It shows in the names of the optimizer's own variables, as in "Adam/iter".
  std::optional<std::string_view> NameOfOptimizer(const Object& optimizer) const {
    Items own = ItemsOf(optimizer, "_variables");
    for (const auto& edge : optimizer.children()) own.push_back(TensorOf(edge.object()));
    for (const std::optional<TensorId>& tensor : own) {
      std::string_view name = tensor ? std::string_view(MeaningOf(*tensor).name) : "";
      if (name.starts_with("training/")) name.remove_prefix(name.find('/') + 1);
      if (const auto known = KnownOptimizer(name.substr(0, name.find('/')))) return known;
    }
    // The user has renamed it. RMSprop shares two lists' names with Adam, but has a third.
    if (Child(optimizer, "_average_gradients")) return "RMSProp";
    for (const SlotList& list : kSlotLists) {
      if (Child(optimizer, list.edge) && !list.slot.optimizer.empty() &&
          list.edge != "_accumulators")
        return list.slot.optimizer;
    }
    return std::nullopt;
  }

  void ReadSlotLinks(const Object& optimizer, std::optional<std::string_view> name) {
    for (const auto& link : optimizer.slots()) {
      const std::optional<TensorId> slot = TensorOf(link.slot());
      if (!slot) continue;
      const bool is_adam = link.name() == "m" || link.name() == "v";
      MeaningOf(*slot).DecideSlot(
          TensorOf(link.weight()), link.name() == "average" ? kAverageSlot : link.name(),
          name.value_or(is_adam ? "Adam" : ""), "the object graph links it to this weight");
    }
  }

  void ReadSlotLists(const Object& optimizer, std::optional<std::string_view> name) {
    const Items weights = ItemsOf(optimizer, "_trainable_variables");
    for (const std::optional<TensorId>& weight : weights) {
      if (!weight) continue;
      MeaningOf(*weight).Decide(Role::kWeight,
                                "the optimizer lists it among the variables that it trains");
      MeaningOf(*weight).trainable = MeaningOf(*weight).trainable.value_or(true);
    }
    for (const SlotList& list : kSlotLists) {
      SlotKind kind{name.value_or(list.slot.optimizer), list.slot.name};
      if (kind.optimizer == "RMSProp" && kind.name == "v") kind.name = "rms";
      if ((kind.optimizer == "RMSProp" || kind.optimizer == "Lion") && kind.name == "m")
        kind.name = "momentum";
      LinkList(ItemsOf(optimizer, list.edge), weights, kind);
    }
    LinkUnlisted(ItemsOf(optimizer, "_variables"), weights, name.value_or(""));
  }

  void LinkList(const Items& slots, const Items& weights, SlotKind kind) {
    std::set<TensorId> taken;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (!slots[i]) continue;
      if (i < weights.size()) {
        MeaningOf(*slots[i]).DecideSlot(weights[i], kind.name, kind.optimizer,
                                        "it has this weight's place in the optimizer's lists");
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
        const bool fits = kind.optimizer == "Adafactor" ||
                          checkpoint_.tensor(weight).shape == checkpoint_.tensor(slot).shape;
        if (!fits || MeaningOf(weight).slot_of || !taken.insert(weight).second) continue;
        MeaningOf(slot).DecideSlot(
            weight, kind.name, kind.optimizer,
            found->second.size() == 1
                ? "the optimizer lists it, under this weight's name"
                : "a guess by order: several weights have the name that it gives");
        return;
      }
    }
    MeaningOf(slot).DecideSlot(std::nullopt, kind.name, kind.optimizer,
                               "the optimizer lists it, but its weight is not to be found");
  }

  // Newer Adafactors fill no lists: after the step and the learning rate come three for each
  // weight.
  void LinkUnlisted(const Items& all, const Items& weights, std::string_view optimizer) {
    const bool is_factored = optimizer == "Adafactor" && all.size() == 2 + (3 * weights.size());
    for (size_t i = 0; i < all.size(); ++i) {
      if (!all[i]) continue;
      if (is_factored && i >= 2) {
        MeaningOf(*all[i]).DecideSlot(weights[(i - 2) / 3],
                                      std::array{"vr", "vc", "v"}.at((i - 2) % 3), optimizer,
                                      "by its place among the optimizer's variables");
      } else if (!checkpoint_.tensor(*all[i]).shape.empty()) {
        MeaningOf(*all[i]).DecideSlot(std::nullopt, "", optimizer,
                                      "it is one of the optimizer's own variables");
      }
    }
  }

  const Checkpoint& checkpoint_;
  const wire::ObjectGraph& objects_;
  std::vector<Meaning>& meanings_;
  Items tensors_;  // Of each object.
  std::map<std::string, std::vector<TensorId>, std::less<>> by_name_;
};

}  // namespace

bool KeepsSlotsInLists(const Object& object) {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(object.children(), name, &wire::ObjectGraph::Edge::name) > 0;
  };
  // A model might well call something of its own "_u" or "_v".
  const auto has_list = [&](const SlotList& list) {
    return list.edge.size() > 2 && has(list.edge);
  };
  return has("_variables") && (has("_iterations") || std::ranges::any_of(kSlotLists, has_list));
}

absl::Status ApplyObjectGraph(const Checkpoint& checkpoint, const Graph* graph,
                              std::vector<Meaning>& meanings) {
  constexpr int64_t kLargest = 512 << 20;
  const std::optional<TensorId> id = checkpoint.Find(kObjectGraphKey);
  // A problem with its file is known already.
  if (!id || !checkpoint.tensor(*id).problem.ok()) return absl::OkStatus();
  CKPT_ASSIGN_OR_RETURN(const auto strings, checkpoint.ReadStrings({*id, 0}, {0, 1}, kLargest));
  wire::ObjectGraph objects;
  if (strings[0].size > kLargest)
    return absl::ResourceExhaustedError(Quoted(kObjectGraphKey) + " is past the limit of 512 MiB");
  if (!objects.ParseFromString(strings[0].head)) {
    return absl::DataLossError(Quoted(kObjectGraphKey) + " cannot be parsed");
  }
  ObjectReader reader(checkpoint, objects, meanings);
  reader.ReadNames(graph);
  reader.ReadOptimizers();
  return absl::OkStatus();
}

}  // namespace ckptscope
