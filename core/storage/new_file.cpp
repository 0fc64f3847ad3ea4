#include "core/storage/new_file.h"

#include <cerrno>
#include <random>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/base/platform.h"
#include "core/storage/remote/download_plan.h"
#include "core/storage/storage.h"

namespace ckptscope {
namespace {

absl::Status CannotWrite(const std::filesystem::path& path) {
  return absl::UnavailableError(
      fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno)));
}

}  // namespace

std::string TemporaryNameFor(const std::filesystem::path& path) {
  return fmt::format("{}.{:08x}.partial", path.string(), std::random_device()());
}

void SyncFolderOf(const std::filesystem::path& path) {
  const int folder = open((path.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

absl::StatusOr<std::unique_ptr<NewFile>> NewFile::Create(const std::filesystem::path& path) {
  std::string temporary = TemporaryNameFor(path);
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

absl::Status NewFile::AppendFile(const Address& source, const Work& work) {
  constexpr int64_t kPiece = 1 << 20;
  CKPT_ASSIGN_OR_RETURN(const auto file, OpenFile(source));
  const auto plan = DownloadPlan::OfWhole(*file);
  for (int64_t at = 0; at < file->size(); at += kPiece) {
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    CKPT_ASSIGN_OR_RETURN(const std::string piece,
                          file->ReadString({at, std::min(kPiece, file->size() - at)}));
    CKPT_RETURN_IF_ERROR(Append(piece));
  }
  return absl::OkStatus();
}

absl::Status NewFile::Overwrite(int64_t offset, std::string_view bytes) {
  if (offset >= size_) {
    pending_.replace(offset - size_, bytes.size(), bytes);
    return absl::OkStatus();
  }
  CKPT_RETURN_IF_ERROR(Write(std::exchange(pending_, {})));
  return pwrite(descriptor_, bytes.data(), bytes.size(), offset) == std::ssize(bytes)
             ? absl::OkStatus()
             : CannotWrite(path_);
}

absl::Status NewFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return CannotWrite(path_);
    if (written <= 0) continue;
    bytes.remove_prefix(written);
    size_ += written;
  }
  // Start write-back now, so that the final sync has little to wait for.
  if (constexpr int64_t kWorthFlushing = 8 << 20; size_ - flushing_ >= kWorthFlushing) {
    StartWriteBack(descriptor_, flushing_, size_ - flushing_);
    flushing_ = size_;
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

}  // namespace ckptscope
