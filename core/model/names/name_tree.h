#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/checkpoint.h"

namespace ckptscope {

class Model;

// A position in a NameTree. The descendants of a node follow it directly.
using NodeId = uint32_t;

struct Totals {
  int64_t tensors = 0;
  int64_t parameters = 0;  // The number of stored numeric elements.
  int64_t bytes = 0;

  static Totals Of(const TensorInfo& tensor);
  void Add(const Totals& other);
};

// Tensors arranged by the scopes in their names, in natural order. A node may be both a tensor and
// a scope. A scope with a single member is merged with it.
class NameTree {
 public:
  static constexpr NodeId kRoot = 0;

  struct Entry {
    std::string name;
    TensorId tensor{};
    Totals totals;
  };

  struct Node {
    std::string label;  // The node's part of the name, which may be empty.
    NodeId parent = kRoot;
    NodeId end = 0;  // One past the last descendant.
    std::optional<TensorId> tensor;
    Totals own;
    Totals totals;  // Includes the descendants.
  };

  // Entries with the same name become siblings.
  explicit NameTree(std::span<const Entry> entries);

  // Builds a tree of the stored keys, split into scopes.
  static NameTree OfKeys(const Model& model);

  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  const Node& node(NodeId id) const { return nodes_[id]; }
  bool HasChildren(NodeId id) const { return nodes_[id].end > id + 1; }
  std::vector<NodeId> ChildrenOf(NodeId id) const;
  std::string PathOf(NodeId id) const;

  // For each node, the totals of the nodes at or below it that are true in `matches`.
  std::vector<Totals> TotalsOfMatches(const std::vector<bool>& matches) const;
  std::optional<NodeId> Find(TensorId tensor) const;
  // Finds the node with this path, or else the node that the scope `path` was merged into.
  std::optional<NodeId> Find(std::string_view path) const;

 private:
  std::vector<Node> nodes_;
  std::vector<NodeId> node_of_tensor_;
};

}  // namespace ckptscope
