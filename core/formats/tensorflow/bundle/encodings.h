#pragma once

#include <cstdint>
#include <vector>

#include "core/base/checksum.h"
#include "core/storage/file.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// How a V2 checkpoint stores variable-size elements. Their checksum is not a plain CRC of the
// stored bytes, so this code computes it for the caller to compare with the index.

// The strings of one slice: all their lengths, a checksum, then all their bytes.
class StoredStrings {
 public:
  // Reads all the strings once. `file` must outlive the result.
  static absl::StatusOr<StoredStrings> Scan(const File& file, ByteRange range, int64_t count,
                                            bool big_endian);

  const Checksum& crc() const { return crc_; }
  absl::StatusOr<std::vector<StringValue>> Read(Extent elements, int64_t max_bytes) const;

 private:
  // A position to start reading from, recorded for every kMarkInterval-th string.
  struct Mark {
    int64_t length_position;
    int64_t bytes_before;
  };
  static constexpr int64_t kMarkInterval = 4096;

  const File* file_ = nullptr;
  ByteRange lengths_;
  ByteRange bytes_;
  std::vector<Mark> marks_;
  Checksum crc_;
};

absl::StatusOr<Checksum> CrcOfVariants(const File& file, ByteRange range, int64_t count);

}  // namespace ckptscope
