#pragma once

#include <filesystem>
#include <vector>

#include "core/storage/folder_lock.h"
#include "core/storage/new_file.h"

namespace ckptscope {

// Also as a link that leads nowhere.
bool Exists(const std::filesystem::path& path);

// By identity, so also through a link. A folder is within itself.
bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

// Changes to folders, which are taken back unless they are kept.
class FolderChanges {
 public:
  FolderChanges() = default;
  FolderChanges(const FolderChanges&) = delete;
  FolderChanges& operator=(const FolderChanges&) = delete;
  ~FolderChanges();

  absl::Status MakeFolders(const std::filesystem::path& folder);
  // Waits for other writers, and keeps them out until these changes are kept or taken back.
  absl::Status Lock(const std::filesystem::path& folder, const Work& work) {
    return lock_.Take(folder, work);
  }
  // A folder to fill, which gets its name from CommitFolder. Returns where it is meanwhile.
  absl::StatusOr<std::filesystem::path> StartFolder(const std::filesystem::path& folder);
  // A file or a folder, which Keep deletes.
  absl::Status MoveAside(const std::filesystem::path& path);
  absl::Status Commit(NewFile& file);
  absl::Status CommitFolder(const std::filesystem::path& folder);

  void Keep();

 private:
  FolderLock lock_;
  // One for all that is moved aside, so that a person can tell after a crash what belongs together.
  std::string old_suffix_ = TemporaryNameFor(".old");
  std::filesystem::path started_;
  std::vector<std::filesystem::path> made_;
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> moved_;
};

}  // namespace ckptscope
