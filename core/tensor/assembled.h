#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/tensor/checkpoint.h"

namespace ckptscope {

// A tensor, with shared ownership of its checkpoint.
struct TensorHandle {
  std::shared_ptr<const Checkpoint> checkpoint;
  TensorId id{};

  explicit operator bool() const { return checkpoint != nullptr; }
  const TensorInfo& info() const { return checkpoint->tensor(id); }
  bool operator==(const TensorHandle&) const = default;
};

// Compares the checksums in the indexes, so true means "probably equal". Returns nullopt if the
// checksums are not comparable, as for tensors that are sliced differently.
std::optional<bool> HaveSameChecksums(const TensorHandle& a, const TensorHandle& b);

using TensorsByKey = std::map<std::string, TensorHandle>;

// Combines tensors of any checkpoints into one checkpoint, under new keys, without copying values.
// `listing` gives all that is known besides the tensors.
std::shared_ptr<const Checkpoint> Assemble(const TensorsByKey& tensors, Listing listing = {});

// Like JoinTensors, but the parts may come from different checkpoints.
TensorHandle JoinHandles(std::string key, std::span<const TensorHandle> parts, bool is_stacked);

}  // namespace ckptscope
