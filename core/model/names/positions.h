#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "core/model/inventory.h"
#include "core/model/names/automatic_names.h"

namespace ckptscope {

// In a TF2 checkpoint, keys give a layer's position, and Keras numbers unnamed layers in order of
// creation. Positions shift when a layer is inserted, and numbers shift when other layers were
// built first. This file decides when the keys are more reliable than the names.

// "layer_with_weights-3", or "3" in a list.
bool IsPosition(std::string_view part);

// The attribute that holds the item's model, such as "actor/".
std::string_view NetworkOf(const Inventory& side, size_t item);

struct PositionPair {
  size_t partner = 0;
  // True if both networks have the same weight keys; false if only layer order pairs the items.
  bool has_same_keys = false;
};

// Both inventories must be object-based, and must outlive this object. Each `item` belongs to `to`.
class Positions {
 public:
  Positions(const Inventory& from, const Inventory& to);

  const AutomaticNames& names() const { return names_; }
  // Returns the item of `from` in the same position, if the names differ only in automatic parts.
  const std::optional<PositionPair>& PairOf(size_t item) const { return pairs_[item]; }
  // Whether an automatic name matches only by coincidence: the match is in another network that
  // both sides have, or most of the network is numbered differently.
  bool IsCoincidence(size_t item, size_t namesake) const;
  // Whether an automatic name alone chose among several networks of `from`.
  bool MayBeOtherNetwork(size_t item, size_t namesake) const;

 private:
  // Counts a network's weights that have automatic names.
  struct NameCounts {
    int64_t in_source = 0;
    int64_t in_target = 0;
    int64_t in_both = 0;
  };

  void Pair(size_t item, std::optional<size_t> partner, bool has_same_keys);
  void PairByKeys(bool by_stored_key);
  void PairByOrder();
  void CountAutomaticNames();

  const Inventory& from_;
  const Inventory& to_;
  AutomaticNames names_;
  std::vector<std::optional<PositionPair>> pairs_;
  std::vector<bool> is_taken_;
  std::map<std::string_view, NameCounts> counts_;
  int64_t source_networks_ = 0;
};

}  // namespace ckptscope
