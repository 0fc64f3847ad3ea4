#pragma once

#include "core/model/description.h"
#include "core/model/folders/model_saves.h"

namespace ckptscope {

// Describes tensors with PyTorch's names, together with the config and the trainer's state beside
// them.
Description DescribeModelSave(const ModelLayout& layout, const Save& save,
                              const Checkpoint& checkpoint);

// The step that a checkpoint records among its values or its metadata.
std::optional<int64_t> RecordedStepOf(const Checkpoint& checkpoint);

}  // namespace ckptscope
