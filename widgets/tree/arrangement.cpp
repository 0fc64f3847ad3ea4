#include "widgets/tree/arrangement.h"

#include <algorithm>
#include <cmath>

namespace ckptscope::ui {
namespace {

// The filter may match the path in the tree, a stored key, the variable's own name, or another path
// in the object graph.
absl::StatusOr<bool> passesFilters(const Document& document, NodeId id,
                                   const ArrangementRequest& request) {
  const std::optional<TensorId> tensor = document.tree.node(id).tensor;
  if (!tensor) return false;
  const Meaning& meaning = document.meaningOf(*tensor);
  if ((request.role && meaning.role != request.role) ||
      (request.onlyTrainable && meaning.trainable != true))
    return false;
  if (!request.filter) return true;
  for (const TensorId stored : document.storedTensorsOf(*tensor)) {
    CKPT_ASSIGN_OR_RETURN(const bool found, document.model->Matches(stored, *request.filter));
    if (found) return true;
    for (const std::string& path : document.otherPathsOf(stored)) {
      CKPT_ASSIGN_OR_RETURN(const bool fits, request.filter->Search(path));
      if (fits) return true;
    }
  }
  return request.filter->Search(document.tree.PathOf(id));
}

void sort(std::vector<NodeId>& nodes, const ArrangementRequest& request) {
  const std::vector<double>& keys = request.sortKeys;
  if (keys.empty()) {
    if (request.descending) std::ranges::reverse(nodes);
    return;
  }
  std::ranges::stable_sort(nodes, [&](NodeId a, NodeId b) {
    if (std::isnan(keys[a]) || std::isnan(keys[b])) return !std::isnan(keys[a]);
    return request.descending ? keys[a] > keys[b] : keys[a] < keys[b];
  });
}

}  // namespace

absl::StatusOr<Arrangement> Arrangement::make(const Document& document,
                                              const ArrangementRequest& request, const Work& work) {
  const NameTree& tree = document.tree;
  Arrangement result;
  result.m_flat = request.flat;
  result.m_filtered = request.filter || request.role || request.onlyTrainable;
  std::vector<Place>& places = result.m_places;
  places.resize(tree.size());

  // Go backwards, so that a scope is visited after its members.
  for (NodeId id = tree.size() - 1; id != NameTree::kRoot; --id) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    Place& place = places[id];
    CKPT_ASSIGN_OR_RETURN(place.isMatch, passesFilters(document, id, request));
    if (!place.isMatch && place.childCount == 0) continue;
    result.m_matchCount += place.isMatch ? 1 : 0;
    place.parent = request.flat ? NameTree::kRoot : tree.node(id).parent;
    ++places[place.parent].childCount;
    result.m_order.push_back(id);
  }

  std::ranges::reverse(result.m_order);
  sort(result.m_order, request);
  std::ranges::stable_sort(result.m_order, {}, [&](NodeId id) { return places[id].parent; });
  uint32_t first = 0;
  for (Place& place : places) place.firstChild = std::exchange(first, first + place.childCount);
  for (uint32_t i = 0; i < result.m_order.size(); ++i) {
    Place& place = places[result.m_order[i]];
    place.row = static_cast<int>(i - places[place.parent].firstChild);
  }
  return result;
}

std::vector<bool> Arrangement::matches() const {
  std::vector<bool> passing(m_filtered ? m_places.size() : 0);
  for (size_t node = 0; node < passing.size(); ++node) passing[node] = m_places[node].isMatch;
  return passing;
}

std::span<const NodeId> Arrangement::childrenOf(NodeId node) const {
  if (node >= m_places.size()) return {};
  return std::span(m_order).subspan(m_places[node].firstChild, m_places[node].childCount);
}

}  // namespace ckptscope::ui
