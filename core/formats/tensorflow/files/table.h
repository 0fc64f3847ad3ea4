#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/storage/file.h"
#include "core/storage/file_cursor.h"

namespace ckptscope {

constexpr int64_t kLongestKey = 1 << 20;
// Keys are prefix-compressed, so a small index can expand to names of any total length.
constexpr int64_t kMostKeyBytes = 256 << 20;
constexpr int64_t kMostEntries = 2'000'000;

// The sorted entries of one block. Values stay in the file, since a V1 block holds whole tensors.
struct SortedBlock {
  std::shared_ptr<const File> file;  // The sorted file, or the decompressed block.
  ByteRange entries;

  // `visit` is given a cursor at the value, and may read up to `size` bytes.
  absl::Status ForEach(
      absl::FunctionRef<void(std::string_view key, FileCursor& value, int64_t size)> visit) const;
};

// A file of sorted keys and values in LevelDB's table format. V2 indexes and V1 files both use it.
//
// LevelDB's own reader is not used because it allocates lengths that it has not checked, holds a
// whole block in memory, and cannot say which block is bad.
class SortedFile {
 public:
  // Whether the file ends with the format's magic number.
  static bool HasMagic(const File& file);

  // Reads the list of blocks.
  static absl::StatusOr<SortedFile> Open(std::shared_ptr<const File> file);

  const std::string& path() const { return file_->path(); }
  size_t block_count() const { return blocks_.size(); }

  // The only block that can hold `key`.
  std::optional<size_t> BlockFor(std::string_view key) const;

  // Fails with Fault::kChecksum if the block is damaged.
  absl::StatusOr<SortedBlock> OpenBlock(size_t block) const;
  // For recovering damaged files: the entries may be wrong, but reading them is safe.
  absl::StatusOr<SortedBlock> OpenBlockUnverified(size_t block) const;

 private:
  struct BlockPlace {
    std::string upper_key;
    ByteRange range;
  };

  explicit SortedFile(std::shared_ptr<const File> file) : file_(std::move(file)) {}

  absl::Status ReadBlockList();
  absl::Status Verify(ByteRange range) const;
  absl::StatusOr<SortedBlock> Unpack(ByteRange range) const;
  absl::Status CheckWithinFile(ByteRange range) const;
  absl::Status Damaged(ByteRange range, std::string_view how) const;

  std::shared_ptr<const File> file_;
  std::vector<BlockPlace> blocks_;
};

}  // namespace ckptscope
