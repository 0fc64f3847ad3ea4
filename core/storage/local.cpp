#include "core/storage/local.h"

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/platform.h"
#include "core/base/status.h"

namespace ckptscope {
namespace {

absl::Status SystemError(int code, std::string_view verb, const std::string& path) {
  return {absl::ErrnoToStatusCode(code),
          fmt::format("cannot {} {}: {}", verb, path, std::generic_category().message(code))};
}

// What JoinedSmallReads keeps for a thread.
struct ReadAhead {
  static constexpr int64_t kLargestRead = 2 << 10;
  static constexpr int64_t kBytes = 16 << 10;

  int scopes = 0;
  uint64_t file = 0;  // Its serial number, since a new file may get the address of a closed one.
  ByteRange range;
  std::vector<std::byte> bytes;
};

thread_local ReadAhead read_ahead;

uint64_t NextSerialNumber() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

class LocalFile final : public File {
 public:
  LocalFile(std::string path, const struct stat& info, int descriptor)
      : File(std::move(path), info.st_size),
        descriptor_(descriptor),
        modified_(ModifiedTimeOf(info)) {
    AdviseSequentialReads(descriptor);
  }
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { close(descriptor_); }

  absl::Status ReadAt(int64_t offset, std::span<std::byte> out) const override {
    const ByteRange wanted{offset, std::ssize(out)};
    if (!wanted.FitsIn(size())) return EndsEarly(wanted);
    return CopyFromReadAhead(wanted, out) ? absl::OkStatus() : ReadFromDisk(offset, out);
  }

  absl::Status CheckUnchanged() const override {
    // A scan asks after each tensor, and the system call costs as much as reading a small one.
    const auto asked = std::chrono::steady_clock::now();
    if (asked < trusted_until_.load()) return absl::OkStatus();
    struct stat now{};
    if (fstat(descriptor_, &now) != 0) return SystemError(errno, "read", path());
    const timespec modified = ModifiedTimeOf(now);
    if (now.st_size == size() && modified.tv_sec == modified_.tv_sec &&
        modified.tv_nsec == modified_.tv_nsec) {
      trusted_until_ = asked + std::chrono::microseconds(200);
      return absl::OkStatus();
    }
    return absl::AbortedError(path() + " was written to after it was opened; open it again");
  }

 private:
  absl::Status ReadFromDisk(int64_t offset, std::span<std::byte> out) const {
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

  // An error is left for the plain read to report, since it may lie beyond what is wanted.
  bool CopyFromReadAhead(ByteRange wanted, std::span<std::byte> out) const {
    ReadAhead& ahead = read_ahead;
    if (ahead.scopes == 0 || out.empty() || wanted.size > ReadAhead::kLargestRead) return false;
    if (ahead.file != serial_number_ || wanted.offset < ahead.range.offset ||
        wanted.end() > ahead.range.end()) {
      ahead.range = {wanted.offset, std::min(ReadAhead::kBytes, size() - wanted.offset)};
      ahead.bytes.resize(ahead.range.size);
      ahead.file = ReadFromDisk(wanted.offset, ahead.bytes).ok() ? serial_number_ : 0;
      if (ahead.file == 0) return false;
    }
    std::memcpy(out.data(), &ahead.bytes[wanted.offset - ahead.range.offset], out.size());
    return true;
  }

  uint64_t serial_number_ = NextSerialNumber();
  int descriptor_;
  timespec modified_;
  mutable std::atomic<std::chrono::steady_clock::time_point> trusted_until_;
};

// Every shard stays open, and some checkpoints have more than the usual soft limit of 1,024.
bool RaiseOpenFileLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return false;
  limit.rlim_cur = limit.rlim_max;
  return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

const char* SystemPathOf(const Address& address) {
  return address.empty() ? "." : address.text().c_str();
}

class Local final : public Storage {
 public:
  absl::StatusOr<Entry> Stat(const Address& address, const Work& /*work*/) const override {
    struct stat info{};
    if (stat(SystemPathOf(address), &info) != 0) return SystemError(errno, "open", address.text());
    Entry entry{.address = address,
                .size = info.st_size,
                .identity = fmt::format("{}:{}", info.st_dev, info.st_ino)};
    if (S_ISREG(info.st_mode)) entry.kind = Entry::Kind::kFile;
    if (S_ISDIR(info.st_mode)) entry.kind = Entry::Kind::kFolder;
    // The clock's range is 292 years either way, and a file's time may be anything.
    constexpr int64_t kMostSeconds = 9'000'000'000;
    const timespec modified = ModifiedTimeOf(info);
    entry.modified +=
        std::chrono::seconds(std::clamp<int64_t>(modified.tv_sec, -kMostSeconds, kMostSeconds)) +
        std::chrono::nanoseconds(modified.tv_nsec);
    entry.version = fmt::format("{} {}", entry.size, entry.modified.time_since_epoch().count());
    return entry;
  }

  absl::StatusOr<std::vector<Entry>> List(const Address& folder, const Work& work) const override {
    std::vector<Entry> entries;
    std::error_code error;
    // Without execute permission, a folder lists its names but stat fails on each entry.
    if (access((folder / ".").text().c_str(), X_OK) != 0)
      return SystemError(errno, "read the folder", SystemPathOf(folder));
    for (std::filesystem::directory_iterator each(SystemPathOf(folder), error);
         !error && each != std::filesystem::directory_iterator(); each.increment(error)) {
      CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
      const Address address = folder / each->path().filename().native();
      entries.push_back(Stat(address, work).value_or(Entry{.address = address}));
    }
    if (error) return SystemError(error.value(), "read the folder", SystemPathOf(folder));
    return entries;
  }

  absl::StatusOr<std::shared_ptr<const File>> Open(const Address& address,
                                                   const Work& /*work*/) const override {
    constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;  // A named pipe must not block us.
    const std::string& path = address.text();
    int descriptor = open(path.c_str(), kFlags);
    if (descriptor < 0 && errno == EMFILE && RaiseOpenFileLimit())
      descriptor = open(path.c_str(), kFlags);
    if (descriptor < 0) return SystemError(errno, "open", path);
    struct stat info{};
    if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode)) {
      close(descriptor);
      return absl::FailedPreconditionError(path + " is not a regular file");
    }
    return std::make_shared<const LocalFile>(path, info, descriptor);
  }
};

}  // namespace

const Storage& LocalStorage() {
  static const Local kLocal;
  return kLocal;
}

JoinedSmallReads::JoinedSmallReads() { ++read_ahead.scopes; }

JoinedSmallReads::~JoinedSmallReads() {
  --read_ahead.scopes;
  read_ahead.file = 0;
}

}  // namespace ckptscope
