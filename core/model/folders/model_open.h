#pragma once

#include "core/model/folders/model_saves.h"

namespace ckptscope {

// Opens a save's weights, whether one file or shards, and the side files of a model's folder.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenModelSave(const ModelLayout& layout,
                                                                const Save& save, const Work& work);

}  // namespace ckptscope
