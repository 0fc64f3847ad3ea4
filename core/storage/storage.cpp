#include "core/storage/storage.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/storage/local.h"
#include "core/storage/remote/storages.h"

namespace ckptscope {

const Storage& StorageOf(const Address& address) {
  if (!address.is_remote()) return LocalStorage();
  if (address.is_web()) return HttpStorage();
  const std::string_view scheme = address.scheme();
  if (scheme == "s3") return S3Storage();
  if (scheme == "gs") return GoogleStorage();
  if (scheme == "hf") return HubStorage();
  return scheme == "ssh" ? SshStorage() : UnknownStorage();
}

absl::StatusOr<Entry> Stat(const Address& address, const Work& work) {
  return StorageOf(address).Stat(address, work);
}

absl::StatusOr<std::vector<Entry>> ListFolder(const Address& folder, const Work& work) {
  CKPT_ASSIGN_OR_RETURN(std::vector<Entry> entries, StorageOf(folder).List(folder, work));
  std::ranges::sort(entries, NaturalLess,
                    [](const Entry& entry) -> std::string_view { return entry.address.text(); });
  return entries;
}

absl::StatusOr<std::shared_ptr<const File>> OpenFile(const Address& address, const Work& work) {
  return StorageOf(address).Open(address, work);
}

absl::StatusOr<std::string> ReadWholeFile(const Address& address, int64_t max_bytes) {
  CKPT_ASSIGN_OR_RETURN(const auto file, OpenFile(address));
  CKPT_RETURN_IF_ERROR(CheckNotLfsPointer(*file));
  if (file->size() > max_bytes) {
    return absl::ResourceExhaustedError(fmt::format(
        "{} has {} bytes; the limit for such a file is {}", file->path(), file->size(), max_bytes));
  }
  return file->ReadString({0, file->size()});
}

bool IsThere(const Address& address) { return Stat(address).ok(); }

bool IsFolder(const Address& address) {
  const absl::StatusOr<Entry> entry = Stat(address);
  return entry.ok() && entry->kind == Entry::Kind::kFolder;
}

bool IsSameFile(const Address& a, const Address& b) {
  const absl::StatusOr<Entry> first = Stat(a);
  const absl::StatusOr<Entry> second = Stat(b);
  return first.ok() && second.ok() && first->identity == second->identity;
}

std::string VersionOf(const Address& address) {
  const absl::StatusOr<Entry> entry = Stat(address);
  return entry.ok() ? entry->version : "";
}

}  // namespace ckptscope
