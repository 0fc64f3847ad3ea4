#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/tensor/checkpoint.h"

namespace ckptscope {

// A tensor, and the checkpoint that it keeps alive.
struct TensorHandle {
  std::shared_ptr<const Checkpoint> checkpoint;
  TensorId id{};

  explicit operator bool() const { return checkpoint != nullptr; }
  const TensorInfo& info() const { return checkpoint->tensor(id); }
  bool operator==(const TensorHandle&) const = default;
};

// From the indexes alone, so true means "probably equal". None if they do not tell, as of tensors
// that are sliced differently.
std::optional<bool> HaveSameChecksums(const TensorHandle& a, const TensorHandle& b);

using TensorsByKey = std::map<std::string, TensorHandle>;

// Tensors from anywhere as one checkpoint, under new keys. It copies no values.
std::shared_ptr<const Checkpoint> Assemble(const TensorsByKey& tensors);

// A Join of tensors from anywhere.
TensorHandle JoinHandles(std::string key, std::span<const TensorHandle> parts, bool is_stacked);

}  // namespace ckptscope
