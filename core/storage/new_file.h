#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/base/work.h"
#include "core/storage/address.h"

namespace ckptscope {

// A file that appears under its name only when it is whole. Until then it has a temporary name
// beside it, which is removed if it is never committed.
class NewFile {
 public:
  static absl::StatusOr<std::unique_ptr<NewFile>> Create(const std::filesystem::path& path);

  NewFile(std::filesystem::path path, std::string temporary, int descriptor)
      : path_(std::move(path)), temporary_(std::move(temporary)), descriptor_(descriptor) {}
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  const std::filesystem::path& path() const { return path_; }

  // Short pieces are gathered, so their errors may come later.
  absl::Status Append(std::string_view bytes);
  absl::Status AppendFile(const Address& source, const Work& work);
  // Replaces bytes that have been appended.
  absl::Status Overwrite(int64_t offset, std::string_view bytes);
  // Puts all of it on the disk. Commit does so too, but then has little left that could fail.
  absl::Status Sync();
  absl::Status Commit();

 private:
  absl::Status Write(std::string_view bytes);

  std::filesystem::path path_;
  std::string temporary_;  // Empty once committed.
  int descriptor_;
  std::string pending_;
  int64_t size_ = 0;
  int64_t flushing_ = 0;  // The bytes that the disk has been told to take.
};

// Beside `path`, and never taken for a checkpoint.
std::string TemporaryNameFor(const std::filesystem::path& path);
// So that names reach the disk in the order they were given. Some file systems cannot.
void SyncFolderOf(const std::filesystem::path& path);

}  // namespace ckptscope
