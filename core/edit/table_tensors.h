#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/base/work.h"
#include "core/tensor/assembled.h"
#include "core/variables/keyed_tables.h"

namespace ckptscope {

// A keyed table's tensors apart from their names: for each partition, by suffix ("-keys").
using TableTensors = std::vector<std::map<std::string, TensorHandle>>;

// What goes in front of the suffixes of each partition.
std::vector<std::string> StemsOf(const Checkpoint& checkpoint, const KeyedTable& table);

TableTensors TensorsOf(const std::shared_ptr<const Checkpoint>& checkpoint,
                       const KeyedTable& table);

bool CanRepartition(const Checkpoint& checkpoint, const KeyedTable& table);

// Deals the rows out as the table's own library would. It reads the ids, but no values.
absl::StatusOr<TableTensors> Repartitioned(const TableTensors& table, KeyedTable::Layout layout,
                                           size_t partitions, const Work& work);

// A slot for `weights`: the same ids, versions and frequencies, and rows that hold only `value`.
TableTensors FreshSlotOf(const TableTensors& weights, DType dtype, const Shape& shape,
                         double value);

// Keeps the rows' ages when the global step moves by `steps`.
void ShiftVersions(TableTensors& table, int64_t steps);

void AddTable(const TableTensors& table, const std::vector<std::string>& stems,
              TensorsByKey& tensors);

}  // namespace ckptscope
