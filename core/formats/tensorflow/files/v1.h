#pragma once

#include <memory>
#include <vector>

#include "core/formats/tensorflow/files/table.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// Whether the table's first entry is a V1 header rather than a bundle's.
bool IsV1(const Table& table);

// Opens a V1 checkpoint from its shards. Those that could not be opened become its problems.
absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenV1(std::vector<absl::StatusOr<Table>> shards);

}  // namespace ckptscope
