#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/model/keyed_tables.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// A keyed table's tensors apart from their names: for each partition, by suffix ("-keys").
using TableTensors = std::vector<std::map<std::string, TensorHandle>>;

// What goes in front of the suffixes of each partition.
std::vector<std::string> StemsOf(const Checkpoint& checkpoint, const KeyedTable& table);

TableTensors TensorsOf(const std::shared_ptr<const Checkpoint>& checkpoint,
                       const KeyedTable& table);
// The same, from the tensors that `checkpoint` was assembled from.
TableTensors TensorsOf(const TensorsByKey& homes, const Checkpoint& checkpoint,
                       const KeyedTable& table);

}  // namespace ckptscope
