#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/base/work.h"
#include "core/storage/address.h"
#include "core/storage/file.h"

namespace ckptscope {

// What a storage knows about a file or a folder without opening it. Links are followed.
struct Entry {
  // A device, a pipe or a broken link is kOther.
  enum class Kind : std::uint8_t { kFile, kFolder, kOther };

  Address address;
  Kind kind = Kind::kOther;
  int64_t size = 0;
  std::chrono::system_clock::time_point modified;
  std::string identity;  // The same for every address of one file.

  // It changes whenever the file is written. It is empty where a server does not tell, and in a web
  // server's listing, which also lacks the size.
  std::string version;
};

// A place where inputs are kept. Every call is thread-safe, and stops when `work` is cancelled.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  virtual absl::StatusOr<Entry> Stat(const Address& address, const Work& work) const = 0;
  // A folder that cannot be listed in full is an error, never an empty or a shorter list.
  virtual absl::StatusOr<std::vector<Entry>> List(const Address& folder,
                                                  const Work& work) const = 0;
  // The file stays readable if it is then deleted or replaced.
  virtual absl::StatusOr<std::shared_ptr<const File>> Open(const Address& address,
                                                           const Work& work) const = 0;
};

const Storage& StorageOf(const Address& address);

// The rest of the program reads every input through these functions.

absl::StatusOr<Entry> Stat(const Address& address, const Work& work = {});
// In the natural order of the names.
absl::StatusOr<std::vector<Entry>> ListFolder(const Address& folder, const Work& work = {});
absl::StatusOr<std::shared_ptr<const File>> OpenFile(const Address& address, const Work& work = {});
// Refuses a file above `max_bytes`, and a Git LFS pointer.
absl::StatusOr<std::string> ReadWholeFile(const Address& address, int64_t max_bytes);

bool IsThere(const Address& address);
bool IsFolder(const Address& address);
// Also true through a link or another spelling.
bool IsSameFile(const Address& a, const Address& b);
// Empty if the file is missing.
std::string VersionOf(const Address& address);
// False if a server does not list the folder. ListFolder then gives the files that the job has
// found.
bool HasListing(const Address& folder);
// Lets a remote storage look the files up together, before the job asks for them one by one.
void WillStat(std::span<const Address> addresses);

// Call this with each address that the user gives or accepts, since the program connects to no
// other server. A password and a query are kept in memory, for that server alone.
Address GivenByUser(const std::string& typed);
// False for a URL whose server the user has not accepted.
bool MayConnectTo(const Address& address);

// What this process has downloaded so far.
int64_t DownloadedBytes();

}  // namespace ckptscope
