#include "core/storage/file_cursor.h"

#include <algorithm>

#include <fmt/format.h>

namespace ckptscope {

FileCursor::FileCursor(const File& file, ByteRange range)
    : file_(&file), position_(range.offset), end_(range.end()) {}

uint64_t FileCursor::ReadVarint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = ReadByte();
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return ok() ? value : 0;
  }
  FailAsMalformed();
  return 0;
}

uint64_t FileCursor::ReadFixed(int width) {
  uint64_t value = 0;
  for (int i = 0; i < width; ++i) value |= uint64_t{ReadByte()} << (8 * i);
  return ok() ? value : 0;
}

void FileCursor::AppendTo(std::string& out, uint64_t size) {
  while (size > 0 && Require(size)) {
    const auto bytes = Take(size);
    out.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    size -= bytes.size();
  }
}

void FileCursor::AddToCrc32c(Checksum& crc, uint64_t size) {
  while (size > 0 && Require(size)) {
    const auto bytes = Take(size);
    crc.Add(ChecksumKind::kCrc32c, bytes);
    size -= bytes.size();
  }
}

void FileCursor::Skip(uint64_t size) {
  if (Require(size)) position_ += static_cast<int64_t>(size);
}

void FileCursor::FailAsMalformed() {
  Fail(FaultError(Fault::kChecksum,
                  fmt::format("{} is damaged near byte {}", file_->path(), position_)));
}

uint8_t FileCursor::ReadByte() {
  const int64_t index = position_ - buffer_start_;
  if (index < std::ssize(buffer_)) {
    ++position_;
    return static_cast<uint8_t>(buffer_[index]);
  }
  if (!Require(1)) return 0;
  const auto bytes = Take(1);
  return bytes.empty() ? 0 : static_cast<uint8_t>(bytes[0]);
}

bool FileCursor::Require(uint64_t size) {
  if (std::cmp_greater(size, remaining())) FailAsMalformed();
  return ok();
}

std::span<const std::byte> FileCursor::Take(uint64_t most) {
  constexpr int64_t kBufferSize = 64 << 10;
  if (position_ - buffer_start_ >= std::ssize(buffer_)) {
    buffer_start_ = position_;
    buffer_.resize(std::min(kBufferSize, remaining()));
    if (absl::Status read = file_->ReadAt(position_, buffer_); !read.ok()) {
      Fail(std::move(read));
      return {};
    }
  }
  const auto buffered = std::span(buffer_).subspan(position_ - buffer_start_);
  const auto taken = buffered.first(std::min<uint64_t>(most, buffered.size()));
  position_ += std::ssize(taken);
  return taken;
}

void FileCursor::Fail(absl::Status status) {
  status_.Update(std::move(status));
  buffer_.clear();
  position_ = end_;
}

}  // namespace ckptscope
