#include "core/formats/keras/saves.h"

#include <set>

#include "core/base/status.h"
#include "core/formats/keras/format.h"
#include "core/formats/keras/reader.h"
#include "core/model/folders/model_locate.h"
#include "core/model/locate.h"
#include "core/storage/json_reader.h"
#include "core/storage/zip_archive.h"

namespace ckptscope {
namespace {

constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1a\n";

bool HasKerasSuffix(std::string_view name) {
  return name.ends_with(".keras") || name.ends_with(".h5") || name.ends_with(".hdf5") ||
         name.ends_with(kKerasShardMap);
}

bool IsUnzippedModel(const Address& folder) {
  return IsThere(folder / kKerasWeights) && IsThere(folder / "config.json") &&
         IsThere(folder / "metadata.json");
}

Save KerasSaveOf(const Address& address, const Work& work) {
  Save save{.format = &KerasFormat(),
            .address = address,
            .indexes = {address},
            .files = {address},
            .series = address.text()};
  if (IsFolder(address)) {
    save.indexes = {address / kKerasWeights};
    save.files = {address / kKerasWeights, address / "config.json", address / "metadata.json"};
  } else if (address.name().ends_with(kKerasShardMap)) {
    for (const std::string& shard :
         ReadKerasShardMap(address, work).value_or(std::vector<std::string>())) {
      if (IsPlainFileName(shard)) save.files.push_back(address.parent() / shard);
    }
  }
  return save;
}

// A shard stands for its whole set, and a save comes with the rest of its run.
Location LocateKerasSave(const Address& address, const Work& work) {
  for (Save& save : SavesBeside(KerasFormat(), address, work).value_or(std::vector<Save>())) {
    if (save.address == address || std::ranges::count(save.files, address) > 0)
      return WithRestOfRun(std::move(save), work);
  }
  return Location::OfOne(address.parent(), KerasSaveOf(address, work));
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ReadKerasShardMap(const Address& map, const Work& work) {
  constexpr int64_t kLargestMap = 64 << 20;
  std::vector<std::string> shards;
  std::set<std::string> seen;
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    const auto* name = std::get_if<std::string_view>(&value);
    if (name != nullptr && path.size() > 1 && path.front() == "weight_map" &&
        seen.emplace(*name).second)
      shards.emplace_back(*name);
    return absl::OkStatus();
  };
  CKPT_RETURN_IF_ERROR(ReadJsonFile(map, kLargestMap, visit, work));
  if (shards.empty())
    return FaultError(Fault::kDamagedIndex, map.text() + " names no shards in its weight_map");
  return shards;
}

bool IsPlainFileName(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

bool StartsLikeKerasFile(std::string_view name, std::string_view head) {
  if (!StartsLikeZip(head)) return head.starts_with(kHdf5Signature);
  const auto has = [&](std::string_view part) { return head.find(part) != std::string_view::npos; };
  return name.ends_with(".keras") || has("keras_version") || has(kKerasWeights) ||
         (has("metadata.json") && has("config.json"));
}

absl::StatusOr<std::vector<Save>> KerasSavesAmong(std::span<const Entry> entries,
                                                  const Work& work) {
  std::vector<Save> saves;
  std::set<Address> shards;
  for (const Entry& entry : entries) {
    const std::string name = entry.address.name();
    const bool is_save = entry.kind == Entry::Kind::kFolder
                             ? IsUnzippedModel(entry.address)
                             : HasKerasSuffix(name) && (name != kKerasWeights ||
                                                        !IsUnzippedModel(entry.address.parent()));
    if (!is_save || name.starts_with("._")) continue;
    const Save& save = saves.emplace_back(KerasSaveOf(entry.address, work));
    shards.insert(save.files.begin() + 1, save.files.end());
  }
  std::erase_if(saves, [&](const Save& save) { return shards.contains(save.address); });
  NumberByPattern(saves);
  SortSaves(saves);
  return saves;
}

absl::StatusOr<std::optional<Location>> FindKeras(const Address& address, const Work& work) {
  if (IsFolder(address)) {
    const Address folder = address.name().empty() ? address.parent() : address;
    if (IsUnzippedModel(folder)) return LocateKerasSave(folder, work);
    return LocateSavesIn(KerasFormat(), folder, work);
  }
  if (!IsThere(address)) return std::nullopt;
  const std::string name = address.name();
  if (IsAnyOf(name, {kKerasWeights, "config.json", "metadata.json"}) &&
      IsUnzippedModel(address.parent()))
    return LocateKerasSave(address.parent().empty() ? "." : address.parent(), work);
  // A file with a user block has its signature further on, so the suffix counts too.
  const Format* by_content = RecognizeFile(address);
  if (by_content != nullptr ? by_content != &KerasFormat() : !HasKerasSuffix(name))
    return std::nullopt;
  return LocateKerasSave(address, work);
}

}  // namespace ckptscope
