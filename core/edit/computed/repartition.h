#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/base/work.h"
#include "core/model/keyed_tables.h"
#include "core/model/table_tensors.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

constexpr int64_t kBuckets = 1000;  // DeepRec's.
constexpr int64_t kUnknownVersion = -1;

// The stems of a table with another number of partitions. `weights` is the name of the table, or of
// the one whose slot it is.
std::vector<std::string> StemsFor(const Checkpoint& checkpoint, const KeyedTable& table,
                                  const std::string& weights, size_t partitions);

// Down axis 0, over all partitions. Null unless each has the tensor, with a row for every id.
TensorHandle StackedColumn(const TableTensors& table, const std::string& suffix);

bool CanRepartition(const Checkpoint& checkpoint, const KeyedTable& table);

struct Repartition {
  // With none, their number stays, and only DeepRec's rows move: other libraries let users choose.
  std::optional<size_t> partitions;
  // By row, over all partitions. They may be empty.
  std::vector<bool> is_dropped;
  std::vector<bool> is_filtered_dropped;
  std::vector<TensorHandle> slots;  // With a row for each of the table's.
};

// Deals the rows out as the table's own library would, and gives the table and then its slots. It
// reads the ids, but no values.
absl::StatusOr<std::vector<TableTensors>> RepartitionRows(const TableTensors& table,
                                                          KeyedTable::Layout layout,
                                                          const Repartition& request,
                                                          const Work& work);

// A slot for `weights`: the same ids, versions and frequencies, and rows that hold only `value`.
TableTensors FreshSlotOf(const TableTensors& weights, DType dtype, const Shape& shape,
                         double value);

// Keeps the rows' ages when the global step moves by `steps`.
void ShiftVersions(TableTensors& table, int64_t steps);

void AddTable(const TableTensors& table, const std::vector<std::string>& stems,
              TensorsByKey& tensors);

}  // namespace ckptscope
