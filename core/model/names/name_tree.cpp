#include "core/model/names/name_tree.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>

#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/model/model.h"

namespace ckptscope {
namespace {

// Views lay out trees recursively, so limit the depth. Deeper name parts stay in one label.
constexpr int kDeepest = 64;

// A node before sorting and merging. Its label is part of an entry's name.
struct Draft {
  std::string_view label;
  const NameTree::Entry* entry = nullptr;
  std::vector<size_t> children;
};

std::vector<Draft> DraftTree(std::span<const NameTree::Entry> entries) {
  std::vector<Draft> drafts(1);
  absl::flat_hash_map<std::pair<size_t, std::string_view>, size_t> child_by_label;
  const auto add_child = [&](size_t parent, std::string_view label) {
    drafts[parent].children.push_back(drafts.size());
    drafts.push_back({.label = label});
    return drafts.size() - 1;
  };
  for (const NameTree::Entry& entry : entries) {
    std::string_view rest = entry.name;
    size_t current = 0;
    for (int depth = 1;; ++depth) {
      const size_t slash = depth < kDeepest ? rest.find('/') : std::string_view::npos;
      const std::string_view label = rest.substr(0, slash);
      const auto [child, is_new] = child_by_label.try_emplace({current, label}, drafts.size());
      const bool is_last = slash == std::string_view::npos;
      const bool is_taken = !is_new && is_last && drafts[child->second].entry != nullptr;
      current = is_new || is_taken ? add_child(current, label) : child->second;
      if (is_last) break;
      rest.remove_prefix(slash + 1);
    }
    drafts[current].entry = &entry;
  }
  return drafts;
}

}  // namespace

Totals Totals::Of(const TensorInfo& tensor) {
  return {.tensors = 1,
          .parameters = IsNumeric(tensor.dtype) ? tensor.StoredElementCount() : 0,
          .bytes = tensor.bytes};
}

void Totals::Add(const Totals& other) {
  tensors += other.tensors;
  parameters = SaturatingAdd(parameters, other.parameters);
  bytes = SaturatingAdd(bytes, other.bytes);
}

NameTree::NameTree(std::span<const Entry> entries) {
  std::vector<Draft> drafts = DraftTree(entries);
  nodes_.reserve(drafts.size());
  std::vector<std::pair<size_t, NodeId>> waiting = {{0, kRoot}};
  while (!waiting.empty()) {
    auto [current, parent] = waiting.back();
    waiting.pop_back();
    const NodeId id = size();
    Node node{.label = std::string(drafts[current].label), .parent = parent, .end = id + 1};
    while (id != kRoot && drafts[current].entry == nullptr &&
           drafts[current].children.size() == 1) {
      current = drafts[current].children.front();
      node.label.append("/").append(drafts[current].label);
    }
    Draft& draft = drafts[current];
    if (draft.entry != nullptr) {
      node.tensor = draft.entry->tensor;
      node.own = node.totals = draft.entry->totals;
      const size_t index = IndexOf(draft.entry->tensor);
      if (index >= node_of_tensor_.size()) node_of_tensor_.resize(index + 1, kRoot);
      node_of_tensor_[index] = id;
    }
    nodes_.push_back(std::move(node));
    std::ranges::stable_sort(draft.children, NaturalLess,
                             [&](size_t child) { return drafts[child].label; });
    for (size_t i = draft.children.size(); i-- > 0;) waiting.emplace_back(draft.children[i], id);
  }
  for (NodeId id = size() - 1; id != kRoot; --id) {
    Node& parent = nodes_[nodes_[id].parent];
    parent.end = std::max(parent.end, nodes_[id].end);
    parent.totals.Add(nodes_[id].totals);
  }
}

NameTree NameTree::OfKeys(const Model& model) {
  const Checkpoint& checkpoint = model.stored();
  std::vector<Entry> entries;
  entries.reserve(checkpoint.tensors().size());
  for (const TensorInfo& tensor : checkpoint.tensors()) {
    std::string_view name = model.PathOfKey(TensorAt(entries.size()));
    if (name != tensor.key && checkpoint.Find(name)) name = tensor.key;
    entries.push_back({std::string(name), TensorAt(entries.size()), Totals::Of(tensor)});
  }
  return NameTree(entries);
}

std::vector<NodeId> NameTree::ChildrenOf(NodeId id) const {
  std::vector<NodeId> children;
  for (NodeId child = id + 1; child < nodes_[id].end; child = nodes_[child].end) {
    children.push_back(child);
  }
  return children;
}

std::string NameTree::PathOf(NodeId id) const {
  std::string path = nodes_[id].label;
  for (id = nodes_[id].parent; id != kRoot; id = nodes_[id].parent) {
    path.insert(0, nodes_[id].label + '/');
  }
  return path;
}

std::optional<NodeId> NameTree::Find(TensorId tensor) const {
  const size_t index = IndexOf(tensor);
  if (index >= node_of_tensor_.size() || node_of_tensor_[index] == kRoot) return std::nullopt;
  return node_of_tensor_[index];
}

std::optional<NodeId> NameTree::Find(std::string_view path) const {
  const auto is_within = [](std::string_view name, std::string_view scope) {
    return name.size() > scope.size() && name.starts_with(scope) && name[scope.size()] == '/';
  };
  for (NodeId id = 1, end = size(); id < end;) {
    const Node& candidate = nodes_[id];
    if (candidate.label == path || is_within(candidate.label, path)) return id;
    if (HasChildren(id) && is_within(path, candidate.label)) {
      path.remove_prefix(candidate.label.size() + 1);
      end = candidate.end;
      ++id;
    } else {
      id = candidate.end;
    }
  }
  return std::nullopt;
}

std::vector<Totals> NameTree::TotalsOfMatches(const std::vector<bool>& matches) const {
  std::vector<Totals> totals(size());
  for (NodeId id = size(); id-- > 0;) {
    if (id < matches.size() && matches[id]) totals[id].Add(nodes_[id].own);
    if (id != kRoot) totals[nodes_[id].parent].Add(totals[id]);
  }
  return totals;
}

}  // namespace ckptscope
