#pragma once

#include <memory>
#include <string>

#include "core/formats/tensorflow/files/table.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Opens the V2 checkpoint whose index is `index` and whose data files start with `prefix`.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenBundle(const SortedFile& index,
                                                             const std::string& prefix);

}  // namespace ckptscope
