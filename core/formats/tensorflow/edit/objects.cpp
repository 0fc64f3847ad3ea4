#include "core/formats/tensorflow/edit/objects.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/formats/tensorflow/meaning/keys.h"
#include "core/formats/tensorflow/meaning/object_meanings.h"

namespace ckptscope {
namespace {

using Object = wire::ObjectGraph::Object;

void EraseIf(auto& repeated, auto is_unwanted) {
  repeated.erase(std::remove_if(repeated.begin(), repeated.end(), is_unwanted), repeated.end());
}

// An attribute may give only a prefix of its keys, as a keyed table's attribute does.
bool HasKeyFor(const TensorsByKey& tensors, const std::string& key) {
  const auto next = tensors.lower_bound(key);
  return next != tensors.end() && next->first.starts_with(key);
}

void RecomputeFlags(wire::ObjectGraph& graph) {
  const auto count = static_cast<size_t>(graph.objects_size());
  std::vector<std::vector<int>> parents(count);
  std::vector<int> waiting;
  for (int number = 0; number < graph.objects_size(); ++number) {
    const Object& object = graph.objects(number);
    for (const auto& edge : object.children()) {
      if (edge.object() < count) parents[edge.object()].push_back(number);
    }
    if (!object.values().empty() || !object.slots().empty() ||
        !object.registered_saver().name().empty())
      waiting.push_back(number);
  }
  std::vector<bool> has_values(count);
  while (!waiting.empty()) {
    const int number = waiting.back();
    waiting.pop_back();
    if (has_values[number]) continue;
    has_values[number] = true;
    waiting.insert(waiting.end(), parents[number].begin(), parents[number].end());
  }
  for (int number = 0; number < graph.objects_size(); ++number) {
    Object& object = *graph.mutable_objects(number);
    if (object.has_has_values()) object.mutable_has_values()->set_value(has_values[number]);
  }
}

bool IsOptimizer(const Object& object) {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(object.children(), name, &wire::ObjectGraph::Edge::name) > 0;
  };
  return !object.slots().empty() || KeepsSlotsInLists(object) ||
         (has("iter") && (has("learning_rate") || has("decay")));
}

// Marks the objects that can be reached from `start` without entering a `barred` object.
std::vector<bool> Reachable(const wire::ObjectGraph& graph, uint32_t start,
                            const std::set<uint32_t>& barred) {
  std::vector<bool> is_reached(graph.objects_size());
  for (std::vector<uint32_t> waiting = {start}; !waiting.empty();) {
    const uint32_t number = waiting.back();
    waiting.pop_back();
    if (number >= is_reached.size() || is_reached[number] || barred.contains(number)) continue;
    is_reached[number] = true;
    const Object& object = graph.objects(static_cast<int>(number));
    for (const auto& edge : object.children()) waiting.push_back(edge.object());
    for (const auto& link : object.slots()) waiting.push_back(link.slot());
  }
  return is_reached;
}

std::set<uint32_t> OptimizersOf(const wire::ObjectGraph& graph) {
  std::set<uint32_t> optimizers;
  for (int number = 1; number < graph.objects_size(); ++number) {
    if (IsOptimizer(graph.objects(number))) optimizers.insert(number);
  }
  return optimizers;
}

// The keys of the values reachable from `start`, except in objects marked in `is_left_out`.
std::set<std::string> KeysFrom(const wire::ObjectGraph& graph, uint32_t start,
                               const std::vector<bool>& is_left_out) {
  const std::vector<bool> is_reached = Reachable(graph, start, {});
  std::set<std::string> keys;
  for (int number = 0; number < graph.objects_size(); ++number) {
    if (!is_reached[number] || is_left_out[number]) continue;
    for (const auto& value : graph.objects(number).values()) keys.insert(value.key());
  }
  return keys;
}

}  // namespace

absl::StatusOr<wire::ObjectGraph> ReadObjects(const TensorHandle& stored) {
  CKPT_RETURN_IF_ERROR(stored.info().problem);
  CKPT_ASSIGN_OR_RETURN(const auto strings,
                        stored.checkpoint->ReadStrings({stored.id, 0}, {0, 1}, INT32_MAX));
  wire::ObjectGraph graph;
  if (!graph.ParseFromString(strings[0].head) || graph.objects().empty())
    return absl::DataLossError(Quoted(kObjectGraphKey) + " cannot be parsed");
  return graph;
}

bool PruneObjects(const TensorsByKey& kept, wire::ObjectGraph& graph) {
  bool has_pruned = false;
  std::set<uint32_t> emptied;
  for (int number = 0; number < graph.objects_size(); ++number) {
    Object& object = *graph.mutable_objects(number);
    const int had = object.values_size();
    EraseIf(*object.mutable_values(),
            [&](const auto& value) { return !HasKeyFor(kept, value.key()); });
    if (object.values_size() == had) continue;
    has_pruned = true;
    if (object.values().empty() && object.children().empty()) emptied.insert(number);
  }
  for (Object& object : *graph.mutable_objects()) {
    EraseIf(*object.mutable_children(),
            [&](const auto& edge) { return emptied.contains(edge.object()); });
    EraseIf(*object.mutable_slots(), [&](const auto& link) {
      return emptied.contains(link.weight()) || emptied.contains(link.slot());
    });
  }
  RecomputeFlags(graph);
  return has_pruned;
}

std::set<std::string> KeysBehindOptimizers(const wire::ObjectGraph& graph) {
  return KeysFrom(graph, 0, Reachable(graph, 0, OptimizersOf(graph)));
}

void CutOptimizers(const TensorsByKey& kept, wire::ObjectGraph& graph) {
  std::set<uint32_t> cut = OptimizersOf(graph);
  const std::vector<bool> is_in_model = Reachable(graph, 0, cut);
  std::erase_if(cut, [&](uint32_t optimizer) {
    return std::ranges::any_of(KeysFrom(graph, optimizer, is_in_model),
                               [&](const std::string& key) { return HasKeyFor(kept, key); });
  });
  for (Object& object : *graph.mutable_objects())
    EraseIf(*object.mutable_children(),
            [&](const auto& edge) { return cut.contains(edge.object()); });
  // Otherwise the optimizer would still appear to own the weights that it lists.
  for (const uint32_t optimizer : cut)
    graph.mutable_objects(static_cast<int>(optimizer))->clear_children();
}

}  // namespace ckptscope
