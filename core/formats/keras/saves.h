#pragma once

#include "core/model/location.h"
#include "core/storage/storage.h"

namespace ckptscope {

constexpr std::string_view kKerasShardMap = ".weights.json";

// The files that a map of shards names, in the order of saving. A name may not be of a file beside
// the map, which IsPlainFileName tells.
absl::StatusOr<std::vector<std::string>> ReadKerasShardMap(const Address& map, const Work& work);
bool IsPlainFileName(std::string_view name);

bool StartsLikeKerasFile(std::string_view name, std::string_view head);
absl::StatusOr<std::vector<Save>> KerasSavesAmong(std::span<const Entry> entries, const Work& work);
absl::StatusOr<std::optional<Location>> FindKeras(const Address& address, const Work& work);

}  // namespace ckptscope
