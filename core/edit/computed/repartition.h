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

constexpr int64_t kBuckets = 1000;  // DeepRec's number of buckets.
constexpr int64_t kUnknownVersion = -1;

// Returns the key prefixes that a table has with `partitions` partitions. `weights` is the table's
// name or, for a slot, the name of the table that owns the slot.
std::vector<std::string> StemsFor(const Checkpoint& checkpoint, const KeyedTable& table,
                                  const std::string& weights, size_t partitions);

// Concatenates a column across all partitions. Returns null unless every partition has the column,
// with a row for every id.
TensorHandle StackedColumn(const TableTensors& table, const std::string& suffix);

bool CanRepartition(const Checkpoint& checkpoint, const KeyedTable& table);

struct Repartition {
  // If unset, the count stays the same and only DeepRec's rows may move, because other libraries
  // let users choose each id's partition.
  std::optional<size_t> partitions;
  // Masks indexed by row across all partitions. Either mask may be empty.
  std::vector<bool> is_dropped;
  std::vector<bool> is_filtered_dropped;
  std::vector<TensorHandle> slots;  // Each slot has one row per row of the table.
};

// Assigns rows to partitions as the table's own library would. Returns the table followed by its
// slots. Reads the ids, but no values.
absl::StatusOr<std::vector<TableTensors>> RepartitionRows(const TableTensors& table,
                                                          KeyedTable::Layout layout,
                                                          const Repartition& request,
                                                          const Work& work);

// Creates a slot with the ids, versions and frequencies of `weights`, filled with `value`.
TableTensors FreshSlotOf(const TableTensors& weights, DType dtype, const Shape& shape,
                         double value);

// Keeps the rows' ages when the global step moves by `steps`.
void ShiftVersions(TableTensors& table, int64_t steps);

void AddTable(const TableTensors& table, const std::vector<std::string>& stems,
              TensorsByKey& tensors);

}  // namespace ckptscope
