#include "core/edit/object_graph.h"

#include <algorithm>
#include <set>

#include <object_graph.pb.h>

#include "core/base/text.h"
#include "core/edit/computed.h"
#include "core/variables/meaning.h"

namespace ckptscope {
namespace {

using Object = wire::ObjectGraph::Object;

void EraseIf(auto& repeated, auto is_unwanted) {
  repeated.erase(std::remove_if(repeated.begin(), repeated.end(), is_unwanted), repeated.end());
}

// An attribute may give only the beginning of its keys, as a table's does.
bool HasKeyFor(const TensorsByKey& tensors, const std::string& key) {
  const auto next = tensors.lower_bound(key);
  return next != tensors.end() && next->first.starts_with(key);
}

// Returns the objects that this leaves with nothing. They stay in place, since numbers are
// positions.
std::set<uint32_t> DropValues(const TensorsByKey& kept, wire::ObjectGraph& graph) {
  std::set<uint32_t> emptied;
  for (int number = 0; number < graph.objects_size(); ++number) {
    Object& object = *graph.mutable_objects(number);
    const bool had_values = !object.values().empty();
    EraseIf(*object.mutable_values(),
            [&](const auto& value) { return !HasKeyFor(kept, value.key()); });
    if (had_values && object.values().empty() && object.children().empty()) emptied.insert(number);
  }
  return emptied;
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
    if (!object.values().empty() || !object.slots().empty()) waiting.push_back(number);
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

}  // namespace

absl::Status AddObjectGraph(const std::shared_ptr<const Checkpoint>& original,
                            TensorsByKey& tensors) {
  const std::optional<TensorId> id = original->Find(kObjectGraphKey);
  if (!id || original->tensor(*id).slices.empty()) return absl::OkStatus();
  CKPT_ASSIGN_OR_RETURN(const auto strings, original->ReadStrings({*id, 0}, {0, 1}, INT32_MAX));
  wire::ObjectGraph graph;
  if (!graph.ParseFromString(strings[0].head))
    return absl::DataLossError(Quoted(kObjectGraphKey) + " cannot be parsed");

  const std::set<uint32_t> emptied = DropValues(tensors, graph);
  for (Object& object : *graph.mutable_objects()) {
    EraseIf(*object.mutable_children(),
            [&](const auto& edge) { return emptied.contains(edge.object()); });
    EraseIf(*object.mutable_slots(), [&](const auto& link) {
      return emptied.contains(link.weight()) || emptied.contains(link.slot());
    });
  }
  RecomputeFlags(graph);
  tensors[std::string(kObjectGraphKey)] =
      emptied.empty() ? TensorHandle{original, *id} : Text(graph.SerializeAsString());
  return absl::OkStatus();
}

}  // namespace ckptscope
