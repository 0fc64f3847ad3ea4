#include "core/formats/tensorflow/files/saves.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/formats/tensorflow/bundle/bundle.h"
#include "core/formats/tensorflow/files/table.h"
#include "core/formats/tensorflow/files/v1.h"
#include "core/formats/tensorflow/format.h"
#include "core/formats/tensorflow/graph/graph.h"

namespace ckptscope {
namespace {

constexpr int64_t kLargestIndex = int64_t{1} << 30;

bool IsLeftover(std::string_view name) {
  // From an interrupted save, or from copying on macOS.
  return name.find(".tempstate") != std::string_view::npos || name.ends_with(".partial") ||
         name.starts_with("._");
}

// Such as "model", "vgg_16.ckpt" or "model.ckpt-500".
bool IsNamedLikeV1(std::string_view name) {
  const size_t dot = name.rfind('.');
  return name != kStateFileName &&
         (dot == std::string_view::npos || name.substr(dot).starts_with(".ckpt") ||
          name.substr(dot).starts_with(".chkpt"));
}

// A file that is unreadable, or is a Git LFS pointer, may still be a checkpoint's index.
bool MayBeIndex(const Address& path) {
  const auto file = OpenFile(path);
  if (!file.ok()) return !absl::IsFailedPrecondition(file.status());
  return SortedFile::HasMagic(**file) || !CheckNotLfsPointer(**file).ok();
}

absl::StatusOr<SortedFile> OpenSortedFile(const Address& path) {
  if (path.text().ends_with(kIndexSuffix)) {
    // Read the whole index, since a training job rewrites it in place.
    CKPT_ASSIGN_OR_RETURN(std::string bytes, ReadWholeFile(path, kLargestIndex));
    return SortedFile::Open(MemoryFile(path.text(), std::move(bytes)));
  }
  auto file = OpenFile(path);
  if (absl::IsNotFound(file.status())) {
    return FaultError(Fault::kMissingShard,
                      fmt::format("{} is missing, so the tensors in it are lost", path.text()));
  }
  CKPT_RETURN_IF_ERROR(file.status());
  return SortedFile::Open(*std::move(file));
}

// The names of the prefixes that a file may belong to.
std::vector<std::string> PrefixesOf(const std::string& name) {
  const std::optional<ShardName> shard = ParseShardName(name);
  std::vector<std::string> prefixes = {shard ? shard->stem : name};
  const std::string stem = prefixes.front();
  for (const std::string_view suffix : {".data", ".index", ".meta"}) {
    if (stem.ends_with(suffix) && (!shard || suffix == ".data"))
      prefixes.push_back(stem.substr(0, stem.size() - suffix.size()));
  }
  return prefixes;
}

// DeepRec and Recommenders-Addons keep some rows of keyed tables in such folders.
bool MayHoldOutsideRows(std::string_view name) {
  return name.ends_with("-emb_files") || name.starts_with("TFRADynamicEmbedding");
}

bool HoldsRowsOf(const Save& save, const std::string& name) {
  return (name.starts_with(save.address.name() + "-") && name.ends_with("-emb_files")) ||
         name == "TFRADynamicEmbedding" ||
         (save.number && name == fmt::format("TFRADynamicEmbedding-{}", *save.number));
}

void AddOtherFiles(std::span<const Entry> entries, std::vector<Save>& saves) {
  std::multimap<std::string, Save*> by_name;
  for (Save& save : saves) by_name.emplace(save.address.name(), &save);
  for (const Entry& entry : entries) {
    const std::string name = entry.address.name();
    for (const std::string& prefix : PrefixesOf(name)) {
      for (auto [each, end] = by_name.equal_range(prefix);
           each != end && entry.kind == Entry::Kind::kFile; ++each)
        each->second->files.push_back(entry.address);
    }
    if (!MayHoldOutsideRows(name)) continue;
    for (Save& save : saves) {
      if (HoldsRowsOf(save, name)) save.outside_rows.push_back(entry.address);
    }
  }
  for (Save& save : saves) {
    std::ranges::sort(save.files);
    save.files.erase(std::ranges::unique(save.files).begin(), save.files.end());
  }
}

Save ShardedV1(const Address& prefix, int count) {
  std::vector<Address> shards;
  shards.reserve(count);
  for (int i = 0; i < count; ++i) shards.emplace_back(ShardPath(prefix.text(), i, count));
  return TensorFlowSave(prefix, std::move(shards));
}

}  // namespace

bool IsSortedFile(const Address& path) {
  const auto file = OpenFile(path);
  return file.ok() && SortedFile::HasMagic(**file);
}

Save TensorFlowSave(const Address& prefix, std::vector<Address> indexes) {
  Save save{.format = &TensorFlowFormat(),
            .address = prefix,
            .indexes = indexes,
            .files = std::move(indexes),
            .state_file = prefix.parent() / kStateFileName};
  save.NumberBy(prefix.text());
  std::ranges::move(PossibleGraphFiles(prefix), std::back_inserter(save.files));
  return save;
}

Save SaveOfGraphAlone(const Address& graph) {
  Save save = TensorFlowSave(graph, {graph});
  save.has_values = false;
  return save;
}

bool IsBundle(const Save& save) { return save.indexes.front().text().ends_with(kIndexSuffix); }

std::string WithShardPattern(const Save& save, const std::string& prefix) {
  const std::optional<ShardName> shard = ParseShardName(save.indexes.front().text());
  return shard ? fmt::format("{}-{}-of-{:05}", prefix, std::string(5, '?'), shard->count) : prefix;
}

absl::StatusOr<std::vector<Save>> TensorFlowSavesAmong(std::span<const Entry> entries,
                                                       const Work& work) {
  std::set<std::string> data_stems;
  for (const Entry& entry : entries) {
    if (const auto shard = ParseShardName(entry.address.name())) data_stems.insert(shard->stem);
  }
  std::vector<Save> saves;
  std::set<std::pair<std::string, int>> v1_sets;
  std::vector<Address> others;
  for (const Entry& entry : entries) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    const Address& file = entry.address;
    const std::string name = file.name();
    if (IsLeftover(name)) continue;
    if (name.ends_with(kIndexSuffix)) {
      const std::string stem = name.substr(0, name.size() - kIndexSuffix.size());
      if (data_stems.contains(stem + ".data") || MayBeIndex(file))
        saves.push_back(TensorFlowSave(file.parent() / stem, {file}));
    } else if (const auto shard = ParseShardName(name)) {
      if (shard->stem.ends_with(".data") || v1_sets.contains({shard->stem, shard->count}) ||
          !IsSortedFile(file))
        continue;
      v1_sets.emplace(shard->stem, shard->count);
      saves.push_back(ShardedV1(file.parent() / shard->stem, shard->count));
    } else if (entry.kind == Entry::Kind::kFile) {
      others.push_back(file);
    }
  }
  // A look inside a remote file costs requests, so there the names decide as far as they can.
  if (!others.empty() && others.front().is_remote())
    std::erase_if(
        others, [&](const Address& file) { return !saves.empty() || !IsNamedLikeV1(file.name()); });
  KeepByContent(others, IsSortedFile);
  for (const Address& file : others) saves.push_back(TensorFlowSave(file, {file}));
  AddOtherFiles(entries, saves);
  SortSaves(saves);
  return saves;
}

absl::StatusOr<std::vector<Address>> FilesWithPrefix(const Address& prefix) {
  CKPT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ListFolder(prefix.parent()));
  std::vector<Address> files;
  for (const Entry& entry : entries) {
    if (std::ranges::count(PrefixesOf(entry.address.name()), prefix.name()) > 0)
      files.insert(entry.address == prefix.WithSuffix(kIndexSuffix) ? files.begin() : files.end(),
                   entry.address);
  }
  return files;
}

absl::StatusOr<std::shared_ptr<const Checkpoint>> OpenTensorFlowSave(const Save& save,
                                                                     const Work& work) {
  if (!save.has_values) return OpenGraphAlone(save.address);
  std::vector<absl::StatusOr<SortedFile>> files;
  files.reserve(save.indexes.size());
  for (const Address& index : save.indexes) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    files.push_back(OpenSortedFile(index));
  }
  if (files.size() == 1 && files[0].ok() && !IsV1(*files[0]))
    return OpenBundle(*files[0], save.address.text());
  return OpenV1(std::move(files));
}

std::optional<ShardName> ParseShardName(std::string_view name) {
  constexpr std::string_view kForm = "-00000-of-00000";
  if (name.size() < kForm.size()) return std::nullopt;
  const std::string_view suffix = name.substr(name.size() - kForm.size());
  const std::string_view number = suffix.substr(1, 5);
  const std::string_view count = suffix.substr(10);
  const auto is_number = [](std::string_view text) {
    return text.find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (suffix[0] != '-' || suffix.substr(6, 4) != "-of-" || !is_number(count) ||
      (!is_number(number) && number != "?????")) {
    return std::nullopt;
  }
  ShardName shard{.stem = std::string(name.substr(0, name.size() - kForm.size()))};
  std::from_chars(count.begin(), count.end(), shard.count);
  if (shard.count == 0) return std::nullopt;
  return shard;
}

std::string ShardPath(std::string_view stem, int shard, int count) {
  return fmt::format("{}-{:05}-of-{:05}", stem, shard, count);
}

}  // namespace ckptscope
