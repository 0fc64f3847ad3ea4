#include "core/storage/file.h"

#include <cerrno>
#include <cstring>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ckptscope {
namespace {

absl::Status SystemError(int code, std::string_view verb, const std::string& path) {
  return {absl::ErrnoToStatusCode(code),
          fmt::format("cannot {} {}: {}", verb, path, std::generic_category().message(code))};
}

class LocalFile final : public File {
 public:
  LocalFile(std::string path, int64_t size, int descriptor)
      : File(std::move(path), size), descriptor_(descriptor) {}
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { close(descriptor_); }

  absl::Status ReadAt(int64_t offset, std::span<std::byte> out) const override {
    const ByteRange wanted{offset, std::ssize(out)};
    if (!wanted.FitsIn(size())) return EndsEarly(wanted);
    while (!out.empty()) {
      const ssize_t got = pread(descriptor_, out.data(), out.size(), offset);
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) return SystemError(errno, "read", path());
      if (got == 0) {
        return FaultError(
            Fault::kTruncated,
            fmt::format("{} was cut short after it was opened; open it again", path()));
      }
      offset += got;
      out = out.subspan(got);
    }
    return absl::OkStatus();
  }

 private:
  int descriptor_;
};

class StringFile final : public File {
 public:
  StringFile(std::string path, std::string bytes)
      : File(std::move(path), std::ssize(bytes)), bytes_(std::move(bytes)) {}

  absl::Status ReadAt(int64_t offset, std::span<std::byte> out) const override {
    const ByteRange wanted{offset, std::ssize(out)};
    if (!wanted.FitsIn(size())) return EndsEarly(wanted);
    if (!out.empty()) std::memcpy(out.data(), bytes_.data() + offset, out.size());
    return absl::OkStatus();
  }

 private:
  std::string bytes_;
};

// Every shard stays open, and some checkpoints have more than the usual soft limit of 1,024.
bool RaiseOpenFileLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return false;
  limit.rlim_cur = limit.rlim_max;
  return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

}  // namespace

absl::StatusOr<std::string> File::ReadString(ByteRange range) const {
  if (!range.FitsIn(size_)) return EndsEarly(range);
  std::string bytes(range.size, '\0');
  CKPT_RETURN_IF_ERROR(ReadAt(range.offset, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

absl::Status File::EndsEarly(ByteRange wanted) const {
  return FaultError(Fault::kTruncated,
                    fmt::format("{} ends at byte {}, but {} bytes are needed at byte {}", path_,
                                size_, wanted.size, wanted.offset));
}

absl::StatusOr<std::shared_ptr<const File>> OpenFile(const std::filesystem::path& path) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;  // A named pipe must not block us.
  int descriptor = open(path.c_str(), kFlags);
  if (descriptor < 0 && errno == EMFILE && RaiseOpenFileLimit()) {
    descriptor = open(path.c_str(), kFlags);
  }
  if (descriptor < 0) return SystemError(errno, "open", path);

  struct stat facts{};
  if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    close(descriptor);
    return absl::FailedPreconditionError(fmt::format("{} is not a regular file", path.string()));
  }
  return std::make_shared<const LocalFile>(path, facts.st_size, descriptor);
}

std::shared_ptr<const File> MemoryFile(std::string path, std::string bytes) {
  return std::make_shared<const StringFile>(std::move(path), std::move(bytes));
}

absl::StatusOr<std::string> ReadWholeFile(const std::filesystem::path& path, int64_t max_bytes) {
  CKPT_ASSIGN_OR_RETURN(const auto file, OpenFile(path));
  CKPT_RETURN_IF_ERROR(CheckNotLfsPointer(*file));
  if (file->size() > max_bytes) {
    return absl::ResourceExhaustedError(fmt::format(
        "{} has {} bytes; the limit for such a file is {}", file->path(), file->size(), max_bytes));
  }
  return file->ReadString({0, file->size()});
}

absl::Status CheckNotLfsPointer(const File& file) {
  constexpr int64_t kLargestPointer = 1024;
  if (file.size() > kLargestPointer) return absl::OkStatus();
  CKPT_ASSIGN_OR_RETURN(const std::string text, file.ReadString({0, file.size()}));
  if (!text.starts_with("version https://git-lfs")) return absl::OkStatus();
  return FaultError(Fault::kLfsPointer,
                    fmt::format("{} is a Git LFS pointer, not the file itself; fetch it with "
                                "\"git lfs pull\"",
                                file.path()));
}

}  // namespace ckptscope
