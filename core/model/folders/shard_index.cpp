#include "core/model/folders/shard_index.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/storage/json_reader.h"

namespace ckptscope {
namespace {

bool StaysInFolder(const std::filesystem::path& name) {
  return name.has_filename() && name.is_relative() &&
         std::count(name.begin(), name.end(), "..") == 0 &&
         name.native().find('\0') == std::string::npos;
}

}  // namespace

absl::StatusOr<ShardIndex> ReadShardIndex(const Address& index, const Work& work) {
  constexpr int64_t kLargestIndex = 100'000'000;
  const auto damaged = [&](std::string_view why) {
    return FaultError(Fault::kDamagedIndex, fmt::format("{} {}", index.text(), why));
  };
  std::map<std::string, std::vector<std::string>> names_by_shard;
  const auto visit = [&](std::span<const std::string> path, const JsonValue& value) {
    if (path.size() != 2 || path[0] != "weight_map") return absl::OkStatus();
    const std::string shard = TextOf(value);
    const auto [entry, is_new] = names_by_shard.try_emplace(shard);
    entry->second.push_back(path[1]);
    if (std::holds_alternative<std::string_view>(value) && (!is_new || StaysInFolder(shard)))
      return absl::OkStatus();
    return damaged(fmt::format("puts {} in {}, which is not a file in its folder", Quoted(path[1]),
                               Quoted(shard)));
  };
  CKPT_RETURN_IF_ERROR(ReadJsonFile(index, kLargestIndex, visit, work));
  if (names_by_shard.empty()) return damaged("has no weight_map that lists the shards");

  ShardIndex result;
  for (auto& [shard, names] : names_by_shard) {
    for (std::string& name : names)
      result.tensors.emplace_back(std::move(name), result.shards.size());
    result.shards.push_back(index.parent() / shard);
  }
  return result;
}

}  // namespace ckptscope
