#pragma once

#include <map>

#include "core/formats/pytorch/tensors.h"

namespace ckptscope {

// Where a node lies in the dict or the list that holds it.
struct PicklePlace {
  Pickle::Id node = 0;
  Pickle::Id holder = 0;  // None holds the root.
  size_t position = 0;    // Among the holder's items, or of the value among its entries.
  bool is_item = false;
  bool is_member = false;  // Of a whole module.
};

// The tensors and the plain values of a pickle, under their keys and in file order.
struct PickleContents {
  static constexpr int kDeepest = 100;

  std::vector<std::pair<std::string, PickledTensor>> tensors;
  std::vector<PlainValue> values;
  // These are filled only on request.
  std::vector<PicklePlace> tensor_places;
  std::map<std::string, PicklePlace> other_places;

  // `root` goes before every key. Errors name `path`.
  static absl::StatusOr<PickleContents> Of(const Pickle& pickle, const std::string& root,
                                           const std::string& path, bool with_places = false);
};

}  // namespace ckptscope
