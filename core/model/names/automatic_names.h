#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/model/inventory.h"

namespace ckptscope {

std::vector<std::string_view> PartsOf(std::string_view path);

// Keras names an object after its class, and adds a number from the second object on. This class
// tells such automatic name parts from parts that the user chose. Both inventories must outlive it.
class AutomaticNames {
 public:
  AutomaticNames(const Inventory& from, const Inventory& to);

  // Whether Keras named the layer that the item is in.
  bool IsAutomatic(const Item& item) const;
  // `item` belongs to `to`, and `partner` belongs to `from`.
  bool DifferOnlyAutomatically(const Item& item, const Item& partner) const;
  // Finds the only item of `from` with the same user-chosen name, ignoring Keras's automatic parts.
  std::optional<size_t> FindByOwnName(const Item& item) const;

  // Returns the layer's name without numbers, and without Keras's scopes around the layer.
  static std::string KindOfLayer(const Item& item);

 private:
  // Maps a name without Keras's class names to its item, or to nullopt if the name is ambiguous.
  using OwnNames = absl::flat_hash_map<std::string, std::optional<size_t>>;

  OwnNames from_, to_;
  // User-defined classes, detected from pairs such as "linear" and "linear_1". Names that users
  // number themselves start at "fc_0" or "fc_1" instead.
  absl::flat_hash_set<std::string_view> own_classes_;
};

}  // namespace ckptscope
