#pragma once

#include "core/tensor/assembled.h"

namespace ckptscope {

// Adds the object graph of `original`, if it has one, to `tensors`. Variables whose keys are not
// among them are taken out of it, since a restore would fail on those.
absl::Status AddObjectGraph(const std::shared_ptr<const Checkpoint>& original,
                            TensorsByKey& tensors);

}  // namespace ckptscope
