#include "core/storage/folder_lock.h"

#include <cerrno>
#include <chrono>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/status.h"

namespace ckptscope {

// If the file system has no locks, this succeeds: the caller's checks still run, but may race.
absl::Status FolderLock::Take(const std::filesystem::path& folder, const Work& work) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  descriptor_ = open((folder / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  while (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    if (std::chrono::steady_clock::now() > deadline)
      return absl::UnavailableError("another program has held a lock on " + (folder / "").string() +
                                    " for a minute");
    std::this_thread::sleep_for(10ms);
  }
  return work.CheckNotCancelled();
}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace ckptscope
