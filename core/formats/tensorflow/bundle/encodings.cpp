#include "core/formats/tensorflow/bundle/encodings.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/storage/file_cursor.h"

namespace ckptscope {
namespace {

constexpr int kChecksumSize = 4;

void AddLength(Checksum& crc, uint64_t length, size_t width, bool big_endian) {
  auto all_bytes = std::bit_cast<std::array<std::byte, 8>>(length);
  const auto bytes = std::span(all_bytes).first(width);
  if (big_endian) std::ranges::reverse(bytes);
  crc.Add(ChecksumKind::kCrc32c, bytes);
}

}  // namespace

absl::StatusOr<StoredStrings> StoredStrings::Scan(const File& file, ByteRange range, int64_t count,
                                                  bool big_endian) {
  StoredStrings strings;
  strings.file_ = &file;
  FileCursor cursor(file, range);
  int64_t total = 0;
  for (int64_t i = 0; i < count && cursor.ok(); ++i) {
    if (i % kMarkInterval == 0) strings.marks_.push_back({cursor.position(), total});
    const uint64_t length = cursor.ReadVarint();
    AddLength(strings.crc_, length, length > UINT32_MAX ? 8 : 4, big_endian);
    if (std::cmp_greater(length, range.size - total)) {
      cursor.FailAsMalformed();
    } else {
      total += static_cast<int64_t>(length);
    }
  }
  strings.lengths_ = {range.offset, cursor.position() - range.offset};
  cursor.AddToCrc32c(strings.crc_, kChecksumSize);
  strings.bytes_ = {cursor.position(), total};
  cursor.AddToCrc32c(strings.crc_, total);
  CKPT_RETURN_IF_ERROR(cursor.status());
  return strings;
}

absl::StatusOr<std::vector<StringValue>> StoredStrings::Read(Extent elements,
                                                             int64_t max_bytes) const {
  std::vector<StringValue> values;
  if (elements.length == 0) return values;
  const Mark& mark = marks_[elements.start / kMarkInterval];
  FileCursor lengths(*file_, {mark.length_position, lengths_.end() - mark.length_position});
  FileCursor bytes(*file_, bytes_);
  bytes.Skip(mark.bytes_before);
  for (int64_t i = 0; i < elements.start % kMarkInterval; ++i) bytes.Skip(lengths.ReadVarint());

  values.resize(elements.length);
  for (StringValue& value : values) {
    const uint64_t size = lengths.ReadVarint();
    const uint64_t kept = std::min<uint64_t>(size, max_bytes);
    bytes.AppendTo(value.head, kept);
    bytes.Skip(size - kept);
    value.size = static_cast<int64_t>(size);
  }
  CKPT_RETURN_IF_ERROR(lengths.status());
  CKPT_RETURN_IF_ERROR(bytes.status());
  return values;
}

absl::StatusOr<Checksum> CrcOfVariants(const File& file, ByteRange range, int64_t count) {
  Checksum crc;
  FileCursor cursor(file, range);
  for (int64_t i = 0; i < count && cursor.ok(); ++i) {
    const uint64_t length = cursor.ReadVarint();
    AddLength(crc, length, 8, /*big_endian=*/false);
    cursor.AddToCrc32c(crc, length);
    cursor.AddToCrc32c(crc, kChecksumSize);
  }
  CKPT_RETURN_IF_ERROR(cursor.status());
  return crc;
}

}  // namespace ckptscope
