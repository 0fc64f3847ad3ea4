#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/base/work.h"
#include "core/storage/address.h"

namespace ckptscope {

// The JSON file that lists the shards of a large model, such as model.safetensors.index.json.
struct ShardIndex {
  std::vector<Address> shards;                          // Sorted.
  std::vector<std::pair<std::string, size_t>> tensors;  // Each name, and its place in `shards`.
};

// Refuses an index that names a file outside its own folder.
absl::StatusOr<ShardIndex> ReadShardIndex(const Address& index, const Work& work);

}  // namespace ckptscope
