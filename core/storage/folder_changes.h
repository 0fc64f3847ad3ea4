#pragma once

#include <filesystem>
#include <vector>

#include "core/storage/folder_lock.h"
#include "core/storage/new_file.h"

namespace ckptscope {

// Also true for a broken link.
bool Exists(const std::filesystem::path& path);

// Compares file identities, so links are followed. A folder is within itself.
bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

// Changes to folders. The destructor rolls them back unless Keep was called.
class FolderChanges {
 public:
  FolderChanges() = default;
  FolderChanges(const FolderChanges&) = delete;
  FolderChanges& operator=(const FolderChanges&) = delete;
  ~FolderChanges();

  absl::Status MakeFolders(const std::filesystem::path& folder);
  // Waits for other writers, and locks them out until this object is destroyed.
  absl::Status Lock(const std::filesystem::path& folder, const Work& work) {
    return lock_.Take(folder, work);
  }
  // Creates a temporary folder and returns its path. CommitFolder renames it to `folder`.
  absl::StatusOr<std::filesystem::path> StartFolder(const std::filesystem::path& folder);
  // Moves a file or a folder to a temporary name. Keep then deletes it.
  absl::Status MoveAside(const std::filesystem::path& path);
  absl::Status Commit(NewFile& file);
  absl::Status CommitFolder(const std::filesystem::path& folder);

  void Keep();

 private:
  FolderLock lock_;
  // Everything that is moved aside gets the same suffix, so that the user can tell after a crash
  // which files belong together.
  std::string old_suffix_ = TemporaryNameFor(".old");
  std::filesystem::path started_;
  std::vector<std::filesystem::path> made_;
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> moved_;
};

}  // namespace ckptscope
