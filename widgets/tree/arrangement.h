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
  // To sort by, one for each node; NaN goes last either way. Without them, the order is natural.
  std::vector<double> sortKeys;
};

// Which nodes of a tree are shown, under which parent and in what order. It is computed off the GUI
// thread, which a proxy model could not be.
class Arrangement {
 public:
  Arrangement() = default;
  static absl::StatusOr<Arrangement> make(const Document& document,
                                          const ArrangementRequest& request, const Work& work = {});

  bool isFlat() const { return m_flat; }
  bool isFiltered() const { return m_filtered; }
  int64_t matchCount() const { return m_matchCount; }

  bool contains(NodeId node) const { return node < m_places.size() && m_places[node].row >= 0; }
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
  std::vector<NodeId> m_order;  // Siblings lie together.
  int64_t m_matchCount = 0;
  bool m_flat = false;
  bool m_filtered = false;
};

}  // namespace ckptscope::ui
