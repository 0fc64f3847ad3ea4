#include "core/edit/computed/repartition.h"

#include <algorithm>
#include <numeric>

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "core/edit/computed/computed.h"
#include "core/edit/computed/rearranged.h"
#include "core/tensor/region.h"

namespace ckptscope {
namespace {

using Layout = KeyedTable::Layout;
using Runs = std::vector<Extent>;

// The rows that one partition gets.
struct PartitionRows {
  std::shared_ptr<Moves> moves = std::make_shared<Moves>();
  int64_t rows = 0;
  TensorHandle offsets;

  TensorHandle Pick(const TensorHandle& column) const {
    Shape shape = column.info().shape;
    shape[0] = rows;
    return Rearranged(Constant(LayoutOf(column.info().dtype, shape), 0), column, 0, moves);
  }
};

// The rows of each bucket. A file that DeepRec wrote has one run for each saved partition.
absl::StatusOr<std::vector<Runs>> RowsByBucket(
    const TensorHandle& ids, const std::vector<bool>& is_dropped, int64_t buckets, const Work& work,
    absl::FunctionRef<int64_t(absl::int128 id, int64_t row)> bucket_of) {
  std::vector<Runs> runs(buckets);
  if (!ids) return runs;
  CKPT_RETURN_IF_ERROR(ForEachRegion(
      *ids.checkpoint, ids.id, WholeBox(ids.info().shape), work,
      [&](const Region& region, int64_t first) {
        for (int64_t i = 0, row = first; i < region.count; ++i, ++row) {
          if (!is_dropped.empty() && is_dropped[row]) continue;
          Runs& own = runs[bucket_of(ToInteger(region.dtype, region.NumberAt(i)), row)];
          if (own.empty() || own.back().end() != row) own.push_back({row, 0});
          ++own.back().length;
        }
        return true;
      }));
  return runs;
}

std::vector<PartitionRows> RowsOfPartitions(const std::vector<Runs>& buckets, size_t partitions) {
  std::vector<PartitionRows> shares(partitions);
  for (size_t partition = 0; partition < partitions; ++partition) {
    PartitionRows& share = shares[partition];
    std::vector<double> offsets(buckets.size() + 1);
    for (size_t bucket = partition; bucket < buckets.size(); bucket += partitions) {
      for (const Extent& run : buckets[bucket]) {
        AddMove(*share.moves, {share.rows, run.start, run.length});
        share.rows += run.length;
        offsets[bucket + 1] += static_cast<double>(run.length);
      }
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    share.offsets = FromValues(DType::kInt32, {std::ssize(buckets) + 1}, std::move(offsets));
  }
  return shares;
}

absl::StatusOr<std::vector<PartitionRows>> AssignToPartitions(const TableTensors& table,
                                                              Layout layout,
                                                              const Repartition& request,
                                                              bool is_filtered, const Work& work) {
  const size_t partitions = request.partitions.value_or(table.size());
  const int64_t buckets = layout == Layout::kDeepRec ? kBuckets : static_cast<int64_t>(partitions);
  std::vector<int64_t> ends;
  for (const auto& partition : table)
    ends.push_back((ends.empty() ? 0 : ends.back()) + partition.at("-keys").info().shape[0]);
  const auto bucket_of = [&](absl::int128 id, int64_t row) -> int64_t {
    const auto remainder = static_cast<int64_t>(id % buckets);
    // DeepRec has no bucket for a negative id, and loads one only into its first partition.
    if (layout == Layout::kDeepRec) return std::max<int64_t>(remainder, 0);
    if (request.partitions) return remainder < 0 ? remainder + buckets : remainder;
    return std::ranges::upper_bound(ends, row) - ends.begin();
  };
  CKPT_ASSIGN_OR_RETURN(const std::vector<Runs> runs,
                        RowsByBucket(StackedColumn(table, is_filtered ? "-keys_filtered" : "-keys"),
                                     is_filtered ? request.is_filtered_dropped : request.is_dropped,
                                     buckets, work, bucket_of));
  return RowsOfPartitions(runs, partitions);
}

// Wraps the column, so that its inputs are listed once and not once per partition.
TensorHandle InOneSlice(const TensorHandle& column) {
  return Resliced(column, LayoutOf(column.info().dtype, column.info().shape));
}

// A column that the table lacks is written empty, as DeepRec does.
void RepartitionColumns(const TableTensors& table, std::initializer_list<std::string> suffixes,
                        const std::vector<PartitionRows>& shares, TableTensors& result) {
  for (const std::string& suffix : suffixes) {
    const DType dtype =
        suffix.starts_with("-keys") ? table.front().at("-keys").info().dtype : DType::kInt64;
    const TensorHandle stacked = StackedColumn(table, suffix);
    const TensorHandle column = stacked ? InOneSlice(stacked) : stacked;
    for (size_t i = 0; i < shares.size(); ++i)
      result[i][suffix] = column ? shares[i].Pick(column) : Constant(LayoutOf(dtype, {0}), 0);
  }
}

}  // namespace

std::vector<std::string> StemsFor(const Checkpoint& checkpoint, const KeyedTable& table,
                                  const std::string& weights, size_t partitions) {
  const std::string stem = StemsOf(checkpoint, table).front();
  const bool is_marked = stem != table.name && stem.find("/.ATTRIBUTES/") == std::string::npos;
  const bool is_shard_list = table.layout == Layout::kRecommendersAddons && !is_marked;
  if (partitions == 1 && !is_marked && !is_shard_list) return {stem};
  // Keep the partition marker where it is. A new marker goes between the weights' and slot's names.
  size_t place = weights.size();
  if (is_marked)
    place = stem.rfind('/', std::ranges::mismatch(stem, table.name).in1 - stem.begin());
  std::vector<std::string> stems;
  stems.reserve(partitions);
  for (size_t i = 0; i < partitions; ++i) {
    if (is_shard_list) {
      stems.push_back(fmt::format("{}/{}{}", table.name, i, kTableAttribute));
    } else if (table.layout == Layout::kRecommendersAddons) {
      stems.push_back(fmt::format("{}{}{}of{}", table.name, kShardMark, i + 1, partitions));
    } else {
      stems.push_back(std::string(table.name)
                          .insert(std::min(place, table.name.size()), fmt::format("/part_{}", i)));
    }
  }
  return stems;
}

TensorHandle StackedColumn(const TableTensors& table, const std::string& suffix) {
  const std::string ids = suffix.ends_with("_filtered") ? "-keys_filtered" : "-keys";
  std::vector<TensorHandle> parts;
  for (const auto& partition : table) {
    if (!partition.contains(suffix) || !partition.contains(ids)) return {};
    const TensorInfo& part = parts.emplace_back(partition.at(suffix)).info();
    const Shape& of_ids = partition.at(ids).info().shape;
    if (part.shape.empty() || of_ids.empty() || part.shape[0] != of_ids[0] ||
        part.dtype != parts.front().info().dtype ||
        !(suffix == "-values" ? IsNumeric(part.dtype)
                              : IsInteger(part.dtype) && part.shape.size() == 1))
      return {};
  }
  return JoinHandles(parts.front().info().key, parts, /*is_stacked=*/true);
}

bool CanRepartition(const Checkpoint& checkpoint, const KeyedTable& table) {
  return (table.layout == Layout::kDeepRec || table.layout == Layout::kRecommendersAddons) &&
         IsInteger(checkpoint.tensor(table.keys.front()).dtype) &&
         IsNumeric(checkpoint.tensor(table.values.front()).dtype);
}

absl::StatusOr<std::vector<TableTensors>> RepartitionRows(const TableTensors& table, Layout layout,
                                                          const Repartition& request,
                                                          const Work& work) {
  if (!StackedColumn(table, "-keys") || !StackedColumn(table, "-values"))
    return absl::InvalidArgumentError(
        "only a table of numbers, with a list of integer ids, can be rewritten");
  CKPT_ASSIGN_OR_RETURN(const std::vector<PartitionRows> shares,
                        AssignToPartitions(table, layout, request, false, work));
  TableTensors weights(shares.size());
  RepartitionColumns(table, {"-keys", "-values"}, shares, weights);
  if (layout == Layout::kDeepRec) {
    CKPT_ASSIGN_OR_RETURN(const std::vector<PartitionRows> filtered,
                          AssignToPartitions(table, layout, request, true, work));
    RepartitionColumns(table, {"-versions", "-freqs"}, shares, weights);
    RepartitionColumns(table, {"-keys_filtered", "-versions_filtered", "-freqs_filtered"}, filtered,
                       weights);
    for (size_t i = 0; i < shares.size(); ++i) {
      weights[i]["-partition_offset"] = shares[i].offsets;
      weights[i]["-partition_filter_offset"] = filtered[i].offsets;
    }
  }
  std::vector<TableTensors> result(1 + request.slots.size(), weights);
  for (size_t slot = 0; slot < request.slots.size(); ++slot) {
    const TensorHandle values = InOneSlice(request.slots[slot]);
    for (size_t i = 0; i < shares.size(); ++i)
      result[slot + 1][i]["-values"] = shares[i].Pick(values);
  }
  return result;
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
