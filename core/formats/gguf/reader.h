#pragma once

#include "core/base/work.h"
#include "core/storage/file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Reads the header of one GGUF file.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenGgufFile(
    const std::shared_ptr<const File>& file, const Work& work);

}  // namespace ckptscope
