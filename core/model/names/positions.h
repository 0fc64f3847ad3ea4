#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "core/model/inventory.h"
#include "core/model/names/automatic_names.h"

namespace ckptscope {

// In a TF2 checkpoint, keys give a layer's position, and Keras numbers the layers that the user did
// not name in the order they were made. The first shifts when a layer is inserted, the second when
// anything else was built before. This tells when the keys are the better evidence.

// "layer_with_weights-3", or "3" in a list.
bool IsPosition(std::string_view part);

// The attribute that holds the item's model, such as "actor/".
std::string_view NetworkOf(const Inventory& side, size_t item);

struct PositionPair {
  size_t partner = 0;
  // Their networks have the same weight keys. If not, only the order of the layers pairs them.
  bool is_sure = false;
};

// Both inventories must be object-based, and outlive it. An `item` is of `to`.
class Positions {
 public:
  Positions(const Inventory& from, const Inventory& to);

  const AutomaticNames& names() const { return names_; }
  // The item of `from` in the same position, if only automatic naming sets their names apart.
  const std::optional<PositionPair>& PairOf(size_t item) const { return pairs_[item]; }
  // Whether an automatic name is the same only by chance: it lies in another network that both
  // sides have, or most of its network is numbered differently.
  bool IsChance(size_t item, size_t namesake) const;
  // Whether an automatic name alone chose among several networks of `from`.
  bool MayBeOtherNetwork(size_t item, size_t namesake) const;

 private:
  // Of a network's weights with automatic names.
  struct NameCounts {
    int64_t in_source = 0;
    int64_t in_target = 0;
    int64_t in_both = 0;
  };

  void Pair(size_t item, std::optional<size_t> partner, bool is_sure);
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
