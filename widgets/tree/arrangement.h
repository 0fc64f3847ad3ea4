#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/base/patterns/pattern.h"
#include "core/base/work.h"
#include "widgets/session/document.h"

namespace ckptscope::ui {

struct ArrangementRequest {
  std::optional<Pattern> filter;
  std::optional<Role> role;
  bool onlyTrainable = false;
  bool flat = false;
  bool descending = false;
  // One sort key for each node; NaN sorts last in both directions. If empty, nodes are in natural
  // order.
  std::vector<double> sortKeys;
};

// Says which nodes of a tree are shown, under which parent and in what order. Unlike a proxy model,
// it can be computed off the GUI thread.
class Arrangement {
 public:
  Arrangement() = default;
  static absl::StatusOr<Arrangement> make(const Document& document,
                                          const ArrangementRequest& request, const Work& work = {});

  bool isFlat() const { return m_flat; }
  bool isFiltered() const { return m_filtered; }
  int64_t matchCount() const { return m_matchCount; }

  bool contains(NodeId node) const { return node < m_places.size() && m_places[node].row >= 0; }
  // For each node, whether it passes the filters. Empty if there are none.
  std::vector<bool> matches() const;
  bool isMatch(NodeId node) const { return m_places[node].isMatch; }
  NodeId parentOf(NodeId node) const { return m_places[node].parent; }
  int rowOf(NodeId node) const { return m_places[node].row; }
  std::span<const NodeId> childrenOf(NodeId node) const;

 private:
  struct Place {
    NodeId parent = NameTree::kRoot;
    int row = -1;
    uint32_t firstChild = 0;
    uint32_t childCount = 0;
    bool isMatch = false;
  };

  std::vector<Place> m_places;
  std::vector<NodeId> m_order;  // Siblings are adjacent.
  int64_t m_matchCount = 0;
  bool m_flat = false;
  bool m_filtered = false;
};

}  // namespace ckptscope::ui
