#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ckptscope {

// The user's cache, which holds what can be read or computed again. Faults in it are never errors.

// Nothing if the entry is absent or damaged.
std::optional<std::string> ReadFromCache(std::string_view key);
// Removes the least recently used entries if the cache grows beyond its limit.
void WriteToCache(std::string_view key, std::string_view bytes);

}  // namespace ckptscope
