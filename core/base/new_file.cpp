#include "core/base/new_file.h"

#include <cerrno>
#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace ckptscope {
namespace {

absl::Status CannotWrite(const std::filesystem::path& path) {
  return absl::UnavailableError(
      fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
}

// So that names reach the disk in the order they were given. Some file systems cannot.
void SyncFolderOf(const std::filesystem::path& path) {
  const int folder = open((path.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

absl::StatusOr<std::unique_ptr<NewFile>> NewFile::Create(const std::filesystem::path& path) {
  std::string temporary = fmt::format("{}.{:08x}.partial", path.string(), std::random_device()());
  const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return CannotWrite(path);
  return std::make_unique<NewFile>(path, std::move(temporary), descriptor);
}

NewFile::~NewFile() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

absl::Status NewFile::Append(std::string_view bytes) {
  constexpr size_t kWorthWriting = 64 << 10;
  if (pending_.size() + bytes.size() >= kWorthWriting) {
    CKPT_RETURN_IF_ERROR(Write(std::exchange(pending_, {})));
    if (bytes.size() >= kWorthWriting) return Write(bytes);
  }
  pending_ += bytes;
  return absl::OkStatus();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file.
absl::Status NewFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return CannotWrite(path_);
    if (written > 0) bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

absl::Status NewFile::Sync() {
  CKPT_RETURN_IF_ERROR(Write(std::exchange(pending_, {})));
  return fsync(descriptor_) == 0 ? absl::OkStatus() : CannotWrite(path_);
}

absl::Status NewFile::Commit() {
  CKPT_RETURN_IF_ERROR(Sync());
  if (rename(temporary_.c_str(), path_.c_str()) != 0) return CannotWrite(path_);
  temporary_.clear();
  SyncFolderOf(path_);
  return absl::OkStatus();
}

absl::Status WriteWholeFile(const std::filesystem::path& path, std::string_view bytes) {
  CKPT_ASSIGN_OR_RETURN(const std::unique_ptr<NewFile> file, NewFile::Create(path));
  CKPT_RETURN_IF_ERROR(file->Append(bytes));
  return file->Commit();
}

}  // namespace ckptscope
