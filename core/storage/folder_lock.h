#pragma once

#include <filesystem>

#include "core/base/work.h"

namespace ckptscope {

// Keeps other ckptscope writers out of a folder between the final check and the renames that
// follow. The lock leaves no file, and is released when the process ends.
class FolderLock {
 public:
  FolderLock() = default;
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  // Waits for the lock, with a timeout because any program may hold it. Call this only once.
  absl::Status Take(const std::filesystem::path& folder, const Work& work = {});

 private:
  int descriptor_ = -1;
};

}  // namespace ckptscope
