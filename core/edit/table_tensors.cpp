#include "core/edit/table_tensors.h"

#include <algorithm>
#include <numeric>

#include "core/edit/computed.h"
#include "core/tensor/joined.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

using Layout = KeyedTable::Layout;

constexpr int64_t kBuckets = 1000;  // DeepRec's.
constexpr int64_t kUnknownVersion = -1;

// The tensors that share one order of rows. The first holds the ids.
struct Columns {
  std::vector<std::string> suffixes;
  std::string offsets;
};

// Down axis 0, over all partitions. Null unless each has the tensor, with a row for every id.
TensorHandle Stacked(const TableTensors& table, const std::string& suffix, const std::string& ids) {
  TensorsByKey parts;
  for (const auto& partition : table) {
    const auto part = partition.find(suffix);
    if (part == partition.end() || part->second.info().shape.empty() || !partition.contains(ids) ||
        part->second.info().shape[0] != partition.at(ids).info().shape[0] ||
        !IsNumeric(part->second.info().dtype))
      return {};
    parts[std::string(parts.size() + 1, '.')] = part->second;
  }
  Join join{.key = table.front().at(suffix).info().key, .is_stacked = true};
  for (size_t i = 0; i < parts.size(); ++i) join.parts.push_back(TensorAt(i));
  return {JoinTensors(Assemble(parts), {join})};
}

// The rows of each bucket, as runs. A file that DeepRec wrote has one for each saved partition.
absl::StatusOr<std::vector<std::vector<Extent>>> RowsByBucket(const TensorHandle& ids,
                                                              Layout layout, int64_t buckets,
                                                              const Work& work) {
  std::vector<std::vector<Extent>> runs(buckets);
  if (!ids) return runs;
  CKPT_RETURN_IF_ERROR(ForEachRegion(
      *ids.checkpoint, ids.id, WholeBox(ids.info().shape), work,
      [&](const Region& region, int64_t first) {
        for (int64_t i = 0; i < region.count; ++i) {
          auto bucket = static_cast<int64_t>(ToInteger(region.dtype, region.NumberAt(i)) % buckets);
          // DeepRec has no bucket for a negative id, and loads one only into its first partition.
          if (bucket < 0) bucket = layout == Layout::kDeepRec ? 0 : bucket + buckets;
          if (runs[bucket].empty() || runs[bucket].back().end() != first + i)
            runs[bucket].push_back({first + i, 0});
          ++runs[bucket].back().length;
        }
        return true;
      }));
  return runs;
}

TensorHandle Picked(const TensorHandle& column, int64_t rows, std::shared_ptr<const Moves> moves) {
  Shape shape = column.info().shape;
  shape[0] = rows;
  return Rearranged(Constant(LayoutOf(column.info().dtype, shape), 0), column, 0, std::move(moves));
}

absl::Status DealOut(const TableTensors& table, Layout layout, const Columns& columns,
                     const Work& work, TableTensors& dealt) {
  const std::string& ids = columns.suffixes.front();
  const auto partitions = std::ssize(dealt);
  const int64_t buckets = layout == Layout::kDeepRec ? kBuckets : partitions;
  CKPT_ASSIGN_OR_RETURN(const auto runs,
                        RowsByBucket(Stacked(table, ids, ids), layout, buckets, work));
  for (int64_t partition = 0; partition < partitions; ++partition) {
    const auto moves = std::make_shared<Moves>();
    std::vector<double> offsets(buckets + 1);
    int64_t rows = 0;
    for (int64_t bucket = partition; bucket < buckets; bucket += partitions) {
      for (const Extent& run : runs[bucket]) {
        AddMove(*moves, {rows, run.start, run.length});
        rows += run.length;
        offsets[bucket + 1] += static_cast<double>(run.length);
      }
    }
    for (const std::string& suffix : columns.suffixes) {
      const DType dtype = suffix == ids ? table.front().at("-keys").info().dtype : DType::kInt64;
      const TensorHandle column = Stacked(table, suffix, ids);
      dealt[partition][suffix] =
          column ? Picked(column, rows, moves) : Constant(LayoutOf(dtype, {0}), 0);
    }
    if (columns.offsets.empty()) continue;
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    dealt[partition][columns.offsets] = Held(DType::kInt32, {buckets + 1}, std::move(offsets));
  }
  return absl::OkStatus();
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
  const std::vector<std::string> stems = StemsOf(*checkpoint, table);
  TableTensors tensors(stems.size());
  for (const TensorId member : table.members) {
    const std::string& key = checkpoint->tensor(member).key;
    const size_t mark = key.rfind('-');
    tensors[std::ranges::find(stems, key.substr(0, mark)) - stems.begin()][key.substr(mark)] = {
        checkpoint, member};
  }
  return tensors;
}

bool CanRepartition(const Checkpoint& checkpoint, const KeyedTable& table) {
  return (table.layout == Layout::kDeepRec || table.layout == Layout::kRecommendersAddons) &&
         IsInteger(checkpoint.tensor(table.keys.front()).dtype) &&
         IsNumeric(checkpoint.tensor(table.values.front()).dtype);
}

absl::StatusOr<TableTensors> Repartitioned(const TableTensors& table, Layout layout,
                                           size_t partitions, const Work& work) {
  const std::vector<Columns> groups =
      layout == Layout::kDeepRec
          ? std::vector<Columns>{{{"-keys", "-values", "-versions", "-freqs"}, "-partition_offset"},
                                 {{"-keys_filtered", "-versions_filtered", "-freqs_filtered"},
                                  "-partition_filter_offset"}}
          : std::vector<Columns>{{{"-keys", "-values"}, ""}};
  TableTensors dealt(partitions);
  for (const Columns& columns : groups)
    CKPT_RETURN_IF_ERROR(DealOut(table, layout, columns, work, dealt));
  return dealt;
}

TableTensors FreshSlotOf(const TableTensors& weights, DType dtype, const Shape& shape,
                         double value) {
  TableTensors slot = weights;
  for (auto& partition : slot) {
    Shape own = shape;
    own[0] = partition.at("-values").info().shape[0];
    partition["-values"] = Constant(LayoutOf(dtype, own), value);
  }
  return slot;
}

void ShiftVersions(TableTensors& table, int64_t steps) {
  for (auto& partition : table) {
    for (auto& [suffix, tensor] : partition) {
      if (suffix.starts_with("-versions") && tensor.info().dtype == DType::kInt64)
        tensor = Shifted(tensor, steps, kUnknownVersion);
    }
  }
}

void AddTable(const TableTensors& table, const std::vector<std::string>& stems,
              TensorsByKey& tensors) {
  for (size_t i = 0; i < table.size(); ++i) {
    for (const auto& [suffix, tensor] : table[i]) tensors[stems[i] + suffix] = tensor;
  }
}

}  // namespace ckptscope
