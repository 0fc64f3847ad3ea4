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

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file.
absl::Status NewFile::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return CannotWrite(path_);
    if (written > 0) bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

absl::Status NewFile::Commit() {
  if (fsync(descriptor_) != 0 || rename(temporary_.c_str(), path_.c_str()) != 0)
    return CannotWrite(path_);
  temporary_.clear();
  return absl::OkStatus();
}

}  // namespace ckptscope
