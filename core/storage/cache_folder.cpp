#include "core/storage/cache_folder.h"

#include <algorithm>
#include <fstream>
#include <mutex>

#include <sys/stat.h>

#include "core/base/checksum.h"
#include "core/base/process.h"
#include "core/storage/new_file.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

namespace fs = std::filesystem;

int64_t CacheLimit() {
  return static_cast<int64_t>(NumberInEnvironment("CKPT_CACHE_MB", 2048) * (1 << 20));
}

// Empty if the cache is turned off.
fs::path CacheFolder() {
  if (CacheLimit() == 0) return {};
  if (fs::path chosen = EnvironmentVariable("CKPT_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const fs::path all = EnvironmentVariable("XDG_CACHE_HOME"); !all.empty())
    return all / "ckptscope";
  const fs::path home = EnvironmentVariable("HOME");
  return home.empty() ? home : home / ".cache/ckptscope";
}

// Entries have a folder of their own, so that nothing else is ever removed.
fs::path CacheEntries() { return CacheFolder() / "entries"; }

std::string SealOf(std::string_view bytes) { return fmt::format("{:016x}", StableHash(bytes)); }

void TrimCache(int64_t most_bytes) {
  std::vector<Entry> entries = ListFolder(CacheEntries()).value_or(std::vector<Entry>());
  std::ranges::sort(entries, std::greater<>(), &Entry::modified);
  int64_t kept = 0;
  for (const Entry& entry : entries) {
    kept += entry.size;
    if (std::error_code ignored; kept > most_bytes) fs::remove(entry.address.path(), ignored);
  }
}

// The folder is listed again only after an eighth of the limit has been written.
void MakeRoomInCache(int64_t bytes) {
  static std::mutex mutex;
  static std::pair<uint64_t, int64_t> room;
  const std::scoped_lock lock(mutex);
  if (const uint64_t folder = StableHash(CacheEntries().native());
      room.first != folder || room.second < bytes) {
    const int64_t margin = CacheLimit() / 8;
    TrimCache(CacheLimit() - margin - bytes);
    room = {folder, margin + bytes};
  }
  room.second -= bytes;
}

}  // namespace

std::optional<std::string> ReadFromCache(std::string_view key) {
  if (CacheFolder().empty()) return std::nullopt;
  const fs::path file = CacheEntries() / Sha256(key);
  std::string bytes = ReadWholeFile(file, CacheLimit()).value_or("");
  const size_t size = bytes.size() - std::min(bytes.size(), SealOf({}).size());
  if (bytes.substr(size) != SealOf(std::string_view(bytes).substr(0, size))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  bytes.resize(size);
  return bytes;
}

void WriteToCache(std::string_view key, std::string_view bytes) {
  if (CacheFolder().empty() || std::ssize(bytes) > CacheLimit() / 2) return;
  std::error_code error;
  fs::create_directories(CacheFolder().parent_path(), error);
  for (const fs::path& folder : {CacheFolder(), CacheEntries()}) mkdir(folder.c_str(), S_IRWXU);
  MakeRoomInCache(std::ssize(bytes));
  // The seal shows a file that a crash has left incomplete, so there is no need to sync.
  const fs::path file = CacheEntries() / Sha256(key);
  const std::string draft = TemporaryNameFor(file);
  std::ofstream(draft, std::ios::binary) << bytes << SealOf(bytes);
  fs::rename(draft, file, error);
}

}  // namespace ckptscope
