#include "core/formats/safetensors/reader.h"

#include <algorithm>
#include <map>
#include <ranges>

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/safetensors/header.h"
#include "core/formats/safetensors/saves.h"
#include "core/formats/safetensors/shard_index.h"
#include "core/model/format.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

// Where a tensor's bytes are. The file is null if the tensor cannot be read at all.
struct Placement {
  const File* file = nullptr;
  ByteRange range;
};

class SafetensorsCheckpoint final : public Checkpoint {
 public:
  SafetensorsCheckpoint(Listing listing, std::vector<Placement> placements,
                        std::vector<std::shared_ptr<const File>> files)
      : Checkpoint(std::move(listing)),
        placements_(std::move(placements)),
        files_(std::move(files)) {}

  // There is no checksum, but a change to the file would make the header's offsets wrong.
  absl::Status VerifyChecksum(SliceRef slice, const Checksum& /*read*/) const override {
    const File* file = placements_[IndexOf(slice.tensor)].file;
    return file != nullptr ? file->CheckUnchanged() : tensor(slice.tensor).problem;
  }

  absl::Status VerifyEncoded(SliceRef slice) const override { return tensor(slice.tensor).problem; }

  absl::Status ReadOpaque(SliceRef slice, ByteSink sink) const override {
    constexpr int64_t kChunk = 1 << 20;
    CKPT_RETURN_IF_ERROR(tensor(slice.tensor).problem);
    const auto& [file, range] = placements_[IndexOf(slice.tensor)];
    for (int64_t at = range.offset; at < range.end(); at += kChunk) {
      CKPT_ASSIGN_OR_RETURN(const std::string bytes,
                            file->ReadString({at, std::min(kChunk, range.end() - at)}));
      CKPT_RETURN_IF_ERROR(sink(bytes));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status DoReadElements(SliceRef slice, int64_t first, std::span<std::byte> out,
                              Checksum* /*crc*/) const override {
    const TensorInfo& info = tensor(slice.tensor);
    CKPT_RETURN_IF_ERROR(info.problem);
    if (out.empty()) return absl::OkStatus();
    const auto& [file, range] = placements_[IndexOf(slice.tensor)];
    if (info.dtype != DType::kFloat4E2M1Fn)
      return file->ReadAt(range.offset + (first * WidthOf(info.dtype)), out);

    // Each byte holds two values, the first in its low half.
    const size_t skipped = first % 2;
    std::vector<std::byte> packed((skipped + out.size() + 1) / 2);
    CKPT_RETURN_IF_ERROR(file->ReadAt(range.offset + (first / 2), packed));
    for (size_t i = 0, half = skipped; i < out.size(); ++i, ++half)
      out[i] = (packed[half / 2] >> (4 * (half % 2))) & std::byte{0x0f};
    return absl::OkStatus();
  }

  std::vector<Placement> placements_;
  // They stay open, so that they still match their headers after a training job replaces them.
  std::vector<std::shared_ptr<const File>> files_;
};

struct OpenedShard {
  std::shared_ptr<const File> file;
  SafetensorsHeader header;
};

absl::StatusOr<OpenedShard> OpenSafetensorsFile(const Address& address, const Work& work) {
  absl::StatusOr<std::shared_ptr<const File>> file = OpenFile(address, work);
  if (absl::IsNotFound(file.status()))
    return FaultError(Fault::kMissingShard, address.text() + " is missing");
  CKPT_RETURN_IF_ERROR(file.status());
  absl::StatusOr<SafetensorsHeader> header = ReadSafetensorsHeader(**file, work);
  if (header.ok()) return OpenedShard{*std::move(file), *std::move(header)};
  // The file may be of another format; if so, name that format.
  CKPT_RETURN_IF_ERROR(CheckNotOfUnreadFormat(address));
  return header.status();
}

absl::Status CheckIsWhole(const HeaderEntry& entry, const File& file) {
  if (entry.range.size == 0 || entry.range.FitsIn(file.size())) return absl::OkStatus();
  return FaultError(
      Fault::kTruncated,
      fmt::format("{} is cut short: it ends at byte {}, but {} needs bytes {} to {}", file.path(),
                  file.size(), Quoted(entry.name), entry.range.offset, entry.range.end()));
}

// Joins the headers of a save's files into one listing.
class ShardJoiner {
 public:
  void AddProblem(absl::Status problem) { listing_.problems.push_back(std::move(problem)); }
  void MarkIncomplete() { listing_.is_complete = false; }

  void AddShard(OpenedShard& shard) {
    for (HeaderEntry& entry : shard.header.entries) entries_.push_back({&entry, shard.file.get()});
    for (const absl::Status& problem : shard.header.problems) AddProblem(problem);
    for (const auto& item : shard.header.metadata) {
      if (seen_metadata_.insert(item).second) listing_.metadata.push_back(item);
    }
    files_.push_back(shard.file);
  }

  // Lists the tensors that the index names and no header does. Their dtypes and shapes are lost.
  void AddLost(const ShardIndex& index, std::span<const absl::StatusOr<OpenedShard>> shards) {
    SortEntries();
    std::vector<int64_t> absent(shards.size());
    for (const auto& [name, shard] : index.tensors) {
      if (std::ranges::binary_search(entries_, std::string_view(name), {}, &Stored::name)) continue;
      absl::Status why = shards[shard].status();
      if (why.ok()) {
        ++absent[shard];
        why = FaultError(Fault::kDamagedIndex,
                         fmt::format("the index puts {} in {}, which does not hold it",
                                     Quoted(name), index.shards[shard].text()));
      }
      lost_.insert_or_assign(name, std::move(why));
    }
    for (size_t i = 0; i < shards.size(); ++i) {
      if (absent[i] == 0) continue;
      AddProblem(FaultError(Fault::kDamagedIndex,
                            fmt::format("{} lacks {} that the index puts there",
                                        index.shards[i].text(), Counted(absent[i], "tensor"))));
    }
  }

  std::shared_ptr<const Checkpoint> Finish(std::string format) && {
    SortEntries();
    DropRepeats();
    listing_.format = std::move(format);
    listing_.tensors.reserve(entries_.size() + lost_.size());
    placements_.reserve(entries_.size() + lost_.size());
    for (const Stored& stored : entries_) {
      while (!lost_.empty() && lost_.begin()->first < stored.name()) ListFirstLost();
      List(*stored.entry, *stored.file);
    }
    while (!lost_.empty()) ListFirstLost();
    return std::make_shared<SafetensorsCheckpoint>(std::move(listing_), std::move(placements_),
                                                   std::move(files_));
  }

 private:
  struct Stored {
    HeaderEntry* entry;
    const File* file;

    std::string_view name() const { return entry->name; }
  };

  // Keeps the copies of one name in the order of their shards.
  void SortEntries() {
    if (!std::ranges::is_sorted(entries_, {}, &Stored::name))
      std::ranges::stable_sort(entries_, {}, &Stored::name);
  }

  // Transformers loads the shards in order, so the last copy of a name is the one that counts.
  void DropRepeats() {
    const auto is_same = [](const Stored& a, const Stored& b) { return a.name() == b.name(); };
    const auto repeat = std::ranges::adjacent_find(entries_, is_same);
    if (repeat == entries_.end()) return;
    AddProblem(FaultError(
        Fault::kDamagedIndex,
        fmt::format("{} is in both {} and {}; where shards repeat a name, the last is shown",
                    Quoted(repeat->name()), repeat->file->path(),
                    std::next(repeat)->file->path())));
    entries_.erase(entries_.begin(),
                   std::ranges::unique(std::views::reverse(entries_), is_same).begin().base());
  }

  void List(HeaderEntry& entry, const File& file) {
    TensorInfo& info = listing_.tensors.emplace_back();
    info.problem = CheckIsWhole(entry, file);
    info.key = std::move(entry.name);
    info.dtype = entry.dtype;
    info.shape = std::move(entry.shape);
    info.slices = {WholeBox(info.shape)};
    info.bytes = entry.range.size;
    placements_.push_back({&file, entry.range});
  }

  void ListFirstLost() {
    auto lost = lost_.extract(lost_.begin());
    listing_.tensors.push_back(
        {.key = std::move(lost.key()), .slices = {Box()}, .problem = std::move(lost.mapped())});
    placements_.emplace_back();
  }

  std::vector<Stored> entries_;
  std::map<std::string, absl::Status> lost_;
  absl::flat_hash_set<KeyValues::value_type> seen_metadata_;
  Listing listing_;
  std::vector<Placement> placements_;
  std::vector<std::shared_ptr<const File>> files_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenSafetensors(const Save& save,
                                                                  const Work& work) {
  const bool has_index = IsShardIndexName(save.indexes.front().name());
  const absl::StatusOr<ShardIndex> index =
      has_index ? ReadShardIndex(save.indexes.front(), work) : ShardIndex{.shards = save.indexes};
  const std::vector<Address> addresses = index.ok() ? index->shards : ShardsFoundByName(save);
  if (addresses.empty()) return index.status();

  std::vector<absl::StatusOr<OpenedShard>> shards(addresses.size());
  ParallelFor(shards.size(),
              [&](size_t i) { shards[i] = OpenSafetensorsFile(addresses[i], work); });
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  const bool is_listed = has_index && index.ok();
  if (!is_listed && std::ranges::none_of(shards, &absl::StatusOr<OpenedShard>::ok))
    return shards.front().status();

  ShardJoiner joiner;
  if (!index.ok()) joiner.AddProblem(index.status());
  for (absl::StatusOr<OpenedShard>& shard : shards) {
    if (shard.ok()) {
      joiner.AddShard(*shard);
      continue;
    }
    joiner.AddProblem(shard.status());
    if (!is_listed) joiner.MarkIncomplete();
  }
  if (is_listed) joiner.AddLost(*index, shards);
  return std::move(joiner).Finish(
      shards.size() > 1 ? "safetensors, " + Counted(std::ssize(shards), "shard") : "safetensors");
}

}  // namespace ckptscope
