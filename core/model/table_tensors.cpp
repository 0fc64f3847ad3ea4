#include "core/model/table_tensors.h"

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

namespace ckptscope {
namespace {

TableTensors BySuffix(const Checkpoint& checkpoint, const KeyedTable& table,
                      absl::FunctionRef<TensorHandle(TensorId)> handle_of) {
  const std::vector<std::string> stems = StemsOf(checkpoint, table);
  TableTensors tensors(stems.size());
  absl::flat_hash_map<std::string_view, size_t> partitions;
  for (const std::string& stem : stems) partitions.emplace(stem, partitions.size());
  for (const TensorId member : table.members) {
    const std::string_view key = checkpoint.tensor(member).key;
    const size_t mark = key.rfind('-');
    tensors[partitions.at(key.substr(0, mark))][std::string(key.substr(mark))] = handle_of(member);
  }
  return tensors;
}

}  // namespace

std::vector<std::string> StemsOf(const Checkpoint& checkpoint, const KeyedTable& table) {
  std::vector<std::string> stems;
  stems.reserve(table.keys.size());
  for (const TensorId ids : table.keys) {
    const std::string& key = checkpoint.tensor(ids).key;
    stems.push_back(key.substr(0, key.rfind('-')));
  }
  return stems;
}

TableTensors TensorsOf(const std::shared_ptr<const Checkpoint>& checkpoint,
                       const KeyedTable& table) {
  return BySuffix(*checkpoint, table,
                  [&](TensorId member) { return TensorHandle{checkpoint, member}; });
}

TableTensors TensorsOf(const TensorsByKey& homes, const Checkpoint& checkpoint,
                       const KeyedTable& table) {
  return BySuffix(checkpoint, table,
                  [&](TensorId member) { return homes.at(checkpoint.tensor(member).key); });
}

}  // namespace ckptscope
