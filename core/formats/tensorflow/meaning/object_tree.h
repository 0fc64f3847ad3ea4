#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "core/tensor/checkpoint.h"
#include "object_graph.pb.h"

namespace ckptscope {

// A TF2 checkpoint's object graph, with the tensor of each object. An out-of-range number gives an
// empty object.
class ObjectTree {
 public:
  using Object = wire::ObjectGraph::Object;
  using Items = std::vector<std::optional<TensorId>>;

  // Returns an empty tree if the checkpoint has no object graph, or the graph's data file is known
  // to be unreadable.
  static absl::StatusOr<ObjectTree> Read(const Checkpoint& checkpoint);

  size_t size() const { return tensors_.size(); }
  const Object& operator[](size_t number) const;
  std::optional<TensorId> TensorOf(size_t number) const;
  static std::optional<size_t> Child(const Object& object, std::string_view name);
  // The variables in one of an object's lists, each at its index in the list.
  Items ItemsOf(const Object& object, std::string_view list) const;

  // Visits up to `most` of the shortest paths to each variable, escaped as in keys. No path passes
  // through an object for which `is_barred` is true.
  void ForEachPath(int most, absl::FunctionRef<bool(const Object&)> is_barred,
                   absl::FunctionRef<void(TensorId, std::string)> visit) const;

 private:
  wire::ObjectGraph graph_;
  Items tensors_;
};

}  // namespace ckptscope
