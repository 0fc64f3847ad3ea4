#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/model/keyed_tables.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// A keyed table's tensors, by partition and then by key suffix, such as "-keys".
using TableTensors = std::vector<std::map<std::string, TensorHandle>>;

// For each partition, the part of its keys before the suffix.
std::vector<std::string> StemsOf(const Checkpoint& checkpoint, const KeyedTable& table);

TableTensors TensorsOf(const std::shared_ptr<const Checkpoint>& checkpoint,
                       const KeyedTable& table);
// Like the above, but takes the handles from `homes`, which `checkpoint` was assembled from.
TableTensors TensorsOf(const TensorsByKey& homes, const Checkpoint& checkpoint,
                       const KeyedTable& table);

}  // namespace ckptscope
