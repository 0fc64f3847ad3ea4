#pragma once

#include <memory>

#include "core/base/work.h"
#include "core/model/save.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Reads the headers only. A shard that cannot be read costs only its own tensors.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenSafetensors(const Save& save,
                                                                  const Work& work);

}  // namespace ckptscope
