#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace ckptscope {

enum class ChecksumKind : std::uint8_t { kNone, kCrc32c, kCrc32 };

// A checksum as a file stores it. Two can be compared only if their kind is the same.
struct ChecksumValue {
  ChecksumKind kind = ChecksumKind::kNone;
  uint32_t value = 0;

  auto operator<=>(const ChecksumValue&) const = default;
};

// The checksum of a run of bytes. It knows its length, so the checksums of neighbouring runs can be
// computed on different threads and joined. The reader that adds the bytes chooses the kind.
class Checksum {
 public:
  void Add(ChecksumKind kind, std::span<const std::byte> bytes);
  // Continues as if the bytes of `next` had been added here.
  void Append(const Checksum& next);

  uint32_t value() const { return value_; }

 private:
  ChecksumKind kind_ = ChecksumKind::kNone;
  uint32_t value_ = 0;
  uint64_t length_ = 0;
};

// TensorFlow's checkpoints and TensorBoard's event files store every CRC-32C in this form.
inline uint32_t Masked(const Checksum& crc) { return std::rotr(crc.value(), 15) + 0xA282EAD8; }

// These two are the same in every process, so they can be saved.
uint64_t StableHash(std::string_view bytes);
// In hexadecimal.
std::string Sha256(std::string_view bytes);

}  // namespace ckptscope
