#include "core/edit/object_graph.h"

#include "core/edit/computed/computed.h"
#include "core/edit/objects.h"
#include "core/model/meaning.h"

namespace ckptscope {

absl::Status AddObjectGraph(const std::shared_ptr<const Checkpoint>& original,
                            TensorsByKey& tensors) {
  const std::optional<TensorId> id = original->Find(kObjectGraphKey);
  if (!id || original->tensor(*id).slices.empty()) return absl::OkStatus();
  const TensorHandle stored{original, *id};
  CKPT_ASSIGN_OR_RETURN(wire::ObjectGraph graph, ReadObjects(stored));
  const bool has_changed = PruneObjects(tensors, graph);
  tensors[std::string(kObjectGraphKey)] = has_changed ? Text(graph.SerializeAsString()) : stored;
  return absl::OkStatus();
}

}  // namespace ckptscope
