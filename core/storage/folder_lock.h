#pragma once

#include <filesystem>

#include "core/base/work.h"

namespace ckptscope {

// Keeps our other writers out of a folder between a last look at it and the renames that follow.
// It leaves no file, and ends with the process.
class FolderLock {
 public:
  FolderLock() = default;
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  // Waits for its turn, but not for ever: any program may hold such a lock. Call it once.
  absl::Status Take(const std::filesystem::path& folder, const Work& work = {});

 private:
  int descriptor_ = -1;
};

}  // namespace ckptscope
