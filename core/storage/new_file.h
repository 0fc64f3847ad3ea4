#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/base/work.h"
#include "core/storage/address.h"

namespace ckptscope {

// A file that gets its final name only when it is complete. Until then it is a temporary file in
// the same folder, which is removed if Commit is never called.
class NewFile {
 public:
  static absl::StatusOr<std::unique_ptr<NewFile>> Create(const std::filesystem::path& path);

  NewFile(std::filesystem::path path, std::string temporary, int descriptor)
      : path_(std::move(path)), temporary_(std::move(temporary)), descriptor_(descriptor) {}
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  const std::filesystem::path& path() const { return path_; }
  int64_t size() const { return size_ + std::ssize(pending_); }

  // Short writes are buffered, so a later call may report their errors.
  absl::Status Append(std::string_view bytes);
  absl::Status AppendFile(const Address& source, const Work& work);
  // Replaces bytes that have been appended.
  absl::Status Overwrite(int64_t offset, std::string_view bytes);
  // Flushes the file to disk. Commit also flushes, but is unlikely to fail after a Sync.
  absl::Status Sync();
  absl::Status Commit();

 private:
  absl::Status Write(std::string_view bytes);

  std::filesystem::path path_;
  std::string temporary_;  // Empty once committed.
  int descriptor_;
  std::string pending_;
  int64_t size_ = 0;
  int64_t flushing_ = 0;  // The number of bytes whose write-back has been started.
};

// Returns a name beside `path` that is never mistaken for a checkpoint.
std::string TemporaryNameFor(const std::filesystem::path& path);
// Makes renames reach the disk in order. Some file systems do not support this.
void SyncFolderOf(const std::filesystem::path& path);

}  // namespace ckptscope
