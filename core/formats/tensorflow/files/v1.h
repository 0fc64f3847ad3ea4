#pragma once

#include <memory>
#include <vector>

#include "core/formats/tensorflow/files/table.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Whether the file's first entry is a V1 header rather than a bundle's.
bool IsV1(const SortedFile& file);

// Opens a V1 checkpoint from its shards. Shards that could not be opened are reported in
// problems().
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenV1(
    std::vector<absl::StatusOr<SortedFile>> shards);

}  // namespace ckptscope
