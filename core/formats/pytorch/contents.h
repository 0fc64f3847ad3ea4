#pragma once

#include "core/formats/pytorch/tensors.h"

namespace ckptscope {

// The tensors and the plain values of a pickle, under their keys and in file order.
struct PickleContents {
  static constexpr int kDeepest = 100;

  std::vector<std::pair<std::string, PickledTensor>> tensors;
  std::vector<PlainValue> values;

  // `root` goes before every key. Errors name `path`.
  static absl::StatusOr<PickleContents> Of(const Pickle& pickle, const std::string& root,
                                           const std::string& path);
};

}  // namespace ckptscope
