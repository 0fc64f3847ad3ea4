#include "core/formats/tensorflow/bundle/shards.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/formats/tensorflow/files/saves.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

// Returns the shard counts that appear in the names of the data files of `prefix`.
absl::StatusOr<std::set<int>> ShardCountsOnDisk(const std::string& prefix) {
  const Address data = prefix + ".data";
  CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(data.parent()));
  std::set<int> counts;
  for (const Entry& entry : entries) {
    const std::optional<ShardName> shard = ParseShardName(entry.address.name());
    if (shard && shard->stem == data.name()) counts.insert(shard->count);
  }
  return counts;
}

// TensorFlow counts an empty shard in the header but not in the file names. So accept a smaller
// count on disk, as long as it covers every shard in use.
absl::StatusOr<int> CountInNames(const std::string& prefix, std::optional<int32_t> in_header,
                                 int32_t last_used) {
  if (in_header && IsThere(ShardPath(prefix + ".data", last_used, *in_header))) {
    return *in_header;
  }
  CKPT_ASSIGN_OR_RETURN(const std::set<int> on_disk, ShardCountsOnDisk(prefix));
  if (in_header && on_disk.contains(*in_header)) return *in_header;
  const auto enough = on_disk.upper_bound(last_used);
  if (enough != on_disk.end() && (!in_header || *enough < *in_header)) return *enough;
  return in_header.value_or(last_used == INT32_MAX ? last_used : last_used + 1);
}

absl::StatusOr<std::shared_ptr<const File>> OpenShard(const std::string& prefix, int shard,
                                                      int count) {
  const std::string path = ShardPath(prefix + ".data", shard, count);
  auto file = OpenFile(path);
  // Users sometimes drop the shard suffix from a single data file.
  if (absl::IsNotFound(file.status()) && count == 1) file = OpenFile(prefix + ".data");
  if (absl::IsNotFound(file.status())) {
    return FaultError(Fault::kMissingShard,
                      fmt::format("the data file {} is missing; copy it beside the index", path));
  }
  CKPT_RETURN_IF_ERROR(file.status());
  CKPT_RETURN_IF_ERROR(CheckNotLfsPointer(**file));
  return file;
}

}  // namespace

BundleShards::BundleShards(const std::string& prefix, BundleIndex& index) {
  // For each shard in use, the size that its file must have.
  std::map<int32_t, int64_t> needed_sizes;
  for (const auto& slices : index.stored) {
    for (const StoredSlice& slice : slices) {
      int64_t& needed = needed_sizes[slice.shard];
      if (slice.range.size > 0) needed = std::max(needed, slice.range.end());
    }
  }
  if (needed_sizes.empty()) return;
  const absl::StatusOr<int> count =
      CountInNames(prefix, index.shard_count, needed_sizes.rbegin()->first);
  bool is_whole = true;
  for (const auto& [shard, needed] : needed_sizes) {
    // Try the header's count even if the folder cannot be listed.
    auto file = OpenShard(prefix, shard, count.value_or(index.shard_count.value_or(1)));
    files_.emplace(shard, file.ok() || count.ok() ? std::move(file) : count.status());
    if (absl::Status problem = ProblemOf(shard, needed); !problem.ok()) {
      index.listing.problems.push_back(std::move(problem));
      is_whole = false;
    }
  }
  if (!is_whole) MarkLostTensors(index);
}

absl::StatusOr<const File*> BundleShards::FileOf(const StoredSlice& slice,
                                                 std::string_view key) const {
  const auto& opened = files_.at(slice.shard);
  CKPT_RETURN_IF_ERROR(opened.status());
  const File& file = **opened;
  if (slice.range.FitsIn(file.size())) return &file;
  return FaultError(
      Fault::kTruncated,
      fmt::format("{} is cut short: it ends at byte {}, but {} needs bytes {} to {}", file.path(),
                  file.size(), Quoted(key), slice.range.offset, slice.range.end()));
}

absl::Status BundleShards::ProblemOf(int32_t shard, int64_t needed_size) const {
  const auto& file = files_.at(shard);
  if (needed_size == 0) return absl::OkStatus();
  CKPT_RETURN_IF_ERROR(file.status());
  if ((*file)->size() >= needed_size) return absl::OkStatus();
  return FaultError(Fault::kTruncated,
                    fmt::format("{} is cut short: it has {} of {} bytes; copy it again",
                                (*file)->path(), (*file)->size(), needed_size));
}

void BundleShards::MarkLostTensors(BundleIndex& index) const {
  for (size_t i = 0; i < index.stored.size(); ++i) {
    TensorInfo& info = index.listing.tensors[i];
    for (const StoredSlice& slice : index.stored[i]) {
      if (slice.range.size > 0) info.problem.Update(FileOf(slice, info.key).status());
    }
  }
}

}  // namespace ckptscope
