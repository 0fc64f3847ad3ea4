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

constexpr int64_t kBuckets = 1000;  // DeepRec's.
constexpr int64_t kUnknownVersion = -1;

// What goes in front of the suffixes of each partition.
std::vector<std::string> StemsOf(const Checkpoint& checkpoint, const KeyedTable& table);

// The same for another number of partitions. `weights` is the name of the table, or of the one
// whose slot it is.
std::vector<std::string> StemsFor(const Checkpoint& checkpoint, const KeyedTable& table,
                                  const std::string& weights, size_t partitions);

TableTensors TensorsOf(const std::shared_ptr<const Checkpoint>& checkpoint,
                       const KeyedTable& table);
// The same, from the tensors that `checkpoint` was assembled from.
TableTensors TensorsOf(const TensorsByKey& homes, const Checkpoint& checkpoint,
                       const KeyedTable& table);

// Down axis 0, over all partitions. Null unless each has the tensor, with a row for every id.
TensorHandle StackedColumn(const TableTensors& table, const std::string& suffix);

bool CanRepartition(const Checkpoint& checkpoint, const KeyedTable& table);

struct Deal {
  // With none, their number stays, and only DeepRec's rows move: other libraries let users choose.
  std::optional<size_t> partitions;
  // By row, over all partitions. They may be empty.
  std::vector<bool> is_dropped;
  std::vector<bool> is_filtered_dropped;
  std::vector<TensorHandle> slots;  // With a row for each of the table's.
};

// Deals the rows out as the table's own library would, and gives the table and then its slots. It
// reads the ids, but no values.
absl::StatusOr<std::vector<TableTensors>> DealtOut(const TableTensors& table,
                                                   KeyedTable::Layout layout, const Deal& deal,
                                                   const Work& work);

// A slot for `weights`: the same ids, versions and frequencies, and rows that hold only `value`.
TableTensors FreshSlotOf(const TableTensors& weights, DType dtype, const Shape& shape,
                         double value);

// Keeps the rows' ages when the global step moves by `steps`.
void ShiftVersions(TableTensors& table, int64_t steps);

void AddTable(const TableTensors& table, const std::vector<std::string>& stems,
              TensorsByKey& tensors);

}  // namespace ckptscope
