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

// Keras calls an object by its class, and from the second on adds a number. This tells such parts
// of two checkpoints' names from those that the user chose. Both must outlive it.
class AutomaticNames {
 public:
  AutomaticNames(const Inventory& from, const Inventory& to);

  // Whether Keras named the layer that the item is in.
  bool IsAutomatic(const Item& item) const;
  // `item` is of `to`, and `partner` of `from`.
  bool DifferOnlyAutomatically(const Item& item, const Item& partner) const;
  // The one item of `from` that the user named as they did `item`, whatever Keras put around that.
  std::optional<size_t> FindByOwnName(const Item& item) const;

  // Its name without numbers, and without Keras's scopes around the layer.
  static std::string KindOfLayer(const Item& item);

 private:
  // By the parts of a name that are not Keras's classes. None if several items have the same.
  using OwnNames = absl::flat_hash_map<std::string, std::optional<size_t>>;

  OwnNames from_, to_;
  // The user's own classes, as "linear" beside "linear_1". People count from "fc_0" or "fc_1".
  absl::flat_hash_set<std::string_view> own_classes_;
};

}  // namespace ckptscope
