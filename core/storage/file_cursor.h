#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/checksum.h"
#include "core/storage/file.h"

namespace ckptscope {

// Reads a range of a file sequentially through a small buffer, and never reads past the range.
//
// After the first failure, reads return zeros and empty strings, so a parser may read a whole
// record and then check ok() once. The file must outlive the cursor.
class FileCursor {
 public:
  FileCursor(const File& file, ByteRange range);

  uint64_t ReadVarint();
  uint32_t ReadFixed32() { return static_cast<uint32_t>(ReadFixed(4)); }
  // A little-endian number of up to eight bytes.
  uint64_t ReadFixed(int width);
  // These functions first check `size` against the remaining bytes.
  void AppendTo(std::string& out, uint64_t size);
  void AddToCrc32c(Checksum& crc, uint64_t size);
  void Skip(uint64_t size);

  int64_t position() const { return position_; }
  int64_t remaining() const { return end_ - position_; }
  bool ok() const { return status_.ok(); }
  // Fault::kChecksum for malformed bytes, or the file's read error.
  const absl::Status& status() const { return status_; }

  // A parser calls this when it finds invalid data at the current position.
  void FailAsMalformed();

 private:
  uint8_t ReadByte();
  bool Require(uint64_t size);
  // Consumes between one and `most` bytes; none after a failure.
  std::span<const std::byte> Take(uint64_t most);
  void Fail(absl::Status status);

  const File* file_;
  int64_t position_;
  int64_t end_;
  std::vector<std::byte> buffer_;
  int64_t buffer_start_ = 0;
  absl::Status status_;
};

}  // namespace ckptscope
