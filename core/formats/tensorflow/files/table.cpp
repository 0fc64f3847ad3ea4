#include "core/formats/tensorflow/files/table.h"

#include <algorithm>

#include <fmt/format.h>
#include <snappy.h>

#include "core/base/checksum.h"

namespace ckptscope {
namespace {

constexpr uint64_t kSortedFileMagic = 0xDB4775248B80FB57;
constexpr int64_t kFooterSize = 48;
constexpr int64_t kTrailerSize = 5;  // A compression byte and a checksum follow each block.

constexpr uint64_t kLargestUnpackedBlock = 1 << 30;
constexpr uint64_t kPlain = 0;
constexpr uint64_t kSnappy = 1;

ByteRange ReadHandle(FileCursor& cursor) {
  const auto offset = static_cast<int64_t>(cursor.ReadVarint());
  return {offset, static_cast<int64_t>(cursor.ReadVarint())};
}

std::optional<std::string> Decompress(const std::string& packed) {
  size_t size = 0;
  std::string bytes;
  // Validate first, so that a corrupt length is never allocated.
  if (snappy::GetUncompressedLength(packed.data(), packed.size(), &size) &&
      size <= kLargestUnpackedBlock &&
      snappy::IsValidCompressedBuffer(packed.data(), packed.size()) &&
      snappy::Uncompress(packed.data(), packed.size(), &bytes)) {
    return bytes;
  }
  return std::nullopt;
}

}  // namespace

absl::Status SortedBlock::ForEach(
    absl::FunctionRef<void(std::string_view, FileCursor&, int64_t)> visit) const {
  FileCursor cursor(*file, entries);
  std::string key;
  while (cursor.remaining() > 0) {
    const uint64_t shared = cursor.ReadVarint();
    const uint64_t added = cursor.ReadVarint();
    const uint64_t value_size = cursor.ReadVarint();
    if (shared > key.size() || added > uint64_t{kLongestKey} - shared) cursor.FailAsMalformed();
    if (!cursor.ok()) break;
    key.resize(shared);
    cursor.AppendTo(key, added);
    if (std::cmp_greater(value_size, cursor.remaining())) cursor.FailAsMalformed();
    if (!cursor.ok()) break;
    const int64_t end = cursor.position() + static_cast<int64_t>(value_size);
    visit(key, cursor, static_cast<int64_t>(value_size));
    cursor.Skip(end - cursor.position());
  }
  return cursor.status();
}

bool SortedFile::HasMagic(const File& file) {
  return file.size() >= kFooterSize &&
         FileCursor(file, {file.size() - 8, 8}).ReadFixed(8) == kSortedFileMagic;
}

absl::StatusOr<SortedFile> SortedFile::Open(std::shared_ptr<const File> file) {
  CKPT_RETURN_IF_ERROR(CheckNotLfsPointer(*file));
  if (!HasMagic(*file)) {
    return FaultError(Fault::kDamagedIndex,
                      fmt::format("{} {}; copy it again, or open another save", file->path(),
                                  file->size() == 0 ? "is empty"
                                                    : "does not end like a checkpoint's index: it "
                                                      "was cut short, or is another kind of file"));
  }
  SortedFile sorted_file(std::move(file));
  if (const absl::Status listed = sorted_file.ReadBlockList(); !listed.ok()) {
    return FaultError(Fault::kDamagedIndex,
                      fmt::format("the list of tensors is lost: {}", MessageOf(listed)));
  }
  return sorted_file;
}

std::optional<size_t> SortedFile::BlockFor(std::string_view key) const {
  const auto found = std::ranges::partition_point(
      blocks_, [&](const BlockPlace& block) { return block.upper_key < key; });
  if (found == blocks_.end()) return std::nullopt;
  return found - blocks_.begin();
}

absl::StatusOr<SortedBlock> SortedFile::OpenBlock(size_t block) const {
  CKPT_RETURN_IF_ERROR(Verify(blocks_[block].range));
  return Unpack(blocks_[block].range);
}

absl::StatusOr<SortedBlock> SortedFile::OpenBlockUnverified(size_t block) const {
  return Unpack(blocks_[block].range);
}

absl::Status SortedFile::ReadBlockList() {
  FileCursor footer(*file_, {file_->size() - kFooterSize, kFooterSize});
  ReadHandle(footer);  // The metaindex, which is always empty.
  const ByteRange range = ReadHandle(footer);
  CKPT_RETURN_IF_ERROR(footer.status());
  CKPT_RETURN_IF_ERROR(Verify(range));
  CKPT_ASSIGN_OR_RETURN(const SortedBlock list, Unpack(range));
  size_t key_bytes = 0;
  return list.ForEach([&](std::string_view key, FileCursor& value, int64_t /*size*/) {
    key_bytes += key.size();
    if (std::cmp_greater(key_bytes, kMostKeyBytes + kLongestKey)) value.FailAsMalformed();
    const ByteRange place = ReadHandle(value);
    // Overlapping blocks would let a small file cause an unlimited amount of work.
    const int64_t earliest = blocks_.empty() ? 0 : blocks_.back().range.end();
    if (!place.FitsIn(file_->size()) || place.offset < earliest) value.FailAsMalformed();
    if (value.ok()) blocks_.push_back({std::string(key), place});
  });
}

absl::Status SortedFile::Verify(ByteRange range) const {
  CKPT_RETURN_IF_ERROR(CheckWithinFile(range));
  FileCursor cursor(*file_, {range.offset, range.size + kTrailerSize});
  Checksum crc;
  cursor.AddToCrc32c(crc, range.size + 1);
  const uint32_t stored = cursor.ReadFixed32();
  CKPT_RETURN_IF_ERROR(cursor.status());
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  // When fuzzing, skip the check, or few mutated bytes would reach a parser.
  if (stored != 0) return absl::OkStatus();
#endif
  return stored == Masked(crc) ? absl::OkStatus() : Damaged(range, "fails its checksum");
}

absl::StatusOr<SortedBlock> SortedFile::Unpack(ByteRange range) const {
  CKPT_RETURN_IF_ERROR(CheckWithinFile(range));
  SortedBlock block{file_, range};
  const uint64_t compression = FileCursor(*file_, {range.end(), 1}).ReadFixed(1);
  if (compression == kSnappy) {
    CKPT_ASSIGN_OR_RETURN(const std::string packed, file_->ReadString(range));
    std::optional<std::string> bytes = Decompress(packed);
    if (!bytes) return Damaged(range, "cannot be decompressed");
    block.entries = {0, std::ssize(*bytes)};
    block.file = MemoryFile(path(), *std::move(bytes));
  } else if (compression != kPlain) {
    return Damaged(range, "has an unknown compression");
  }

  // The entries are followed by their restart points and the number of restart points.
  if (block.entries.size < 4) return Damaged(range, "is too short");
  const int64_t restarts = FileCursor(*block.file, {block.entries.end() - 4, 4}).ReadFixed32();
  block.entries.size -= 4 * (restarts + 1);
  if (block.entries.size < 0) return Damaged(range, "is too short");
  return block;
}

absl::Status SortedFile::CheckWithinFile(ByteRange range) const {
  return range.FitsIn(file_->size() - kTrailerSize) ? absl::OkStatus()
                                                    : Damaged(range, "lies outside the file");
}

absl::Status SortedFile::Damaged(ByteRange range, std::string_view how) const {
  return FaultError(Fault::kChecksum, fmt::format("{}: the block of {} bytes at byte {} {}", path(),
                                                  range.size, range.offset, how));
}

}  // namespace ckptscope
