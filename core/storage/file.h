#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/base/status.h"

namespace ckptscope {

struct ByteRange {
  int64_t offset = 0;
  int64_t size = 0;

  int64_t end() const { return offset + size; }
  // Cannot overflow, even on numbers from a damaged file.
  bool FitsIn(int64_t total) const {
    return offset >= 0 && size >= 0 && offset <= total && size <= total - offset;
  }
};

class File;

struct FileRange {
  const File* file = nullptr;
  ByteRange range;
  int64_t slack = 0;  // So many of its bytes may never be read.
};

// Bytes that can be read at any offset, from several threads at once. Files are read, never mapped:
// a training job that truncates a file must cause an error, not a crash.
class File {
 public:
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  virtual ~File() = default;

  const std::string& path() const { return path_; }
  // The size when the file was opened.
  int64_t size() const { return size_; }

  // Fills all of `out`, or fails. The error is Fault::kTruncated if the file is too short.
  virtual absl::Status ReadAt(int64_t offset, std::span<std::byte> out) const = 0;

  // Fails if the file has been written in place since it was opened.
  virtual absl::Status CheckUnchanged() const { return absl::OkStatus(); }

  // The bytes are unpacked into a temporary file when they are first read.
  virtual bool is_compressed() const { return false; }

  // Where the bytes are downloaded from. The file is null unless they lie in a remote one.
  virtual FileRange RemotePlaceOf(ByteRange /*range*/) const { return {}; }

  // Checks `range` against the file's size before allocating.
  absl::StatusOr<std::string> ReadString(ByteRange range) const;

 protected:
  File(std::string path, int64_t size) : path_(std::move(path)), size_(size) {}

  absl::Status EndsEarly(ByteRange wanted) const;

 private:
  std::string path_;
  int64_t size_;
};

// `path` is used only in error messages.
std::shared_ptr<const File> MemoryFile(std::string path, std::string bytes);

// Fails with Fault::kLfsPointer if the file is a Git LFS pointer.
absl::Status CheckNotLfsPointer(const File& file);

}  // namespace ckptscope
