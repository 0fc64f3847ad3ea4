#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ckptscope {

// The CRC-32C of a run of bytes. It knows its length, so the checksums of neighbouring runs,
// computed on different threads, can be joined.
class Crc32c {
 public:
  void Add(std::span<const std::byte> bytes);

  // Continues as if the bytes of `next` had been added here.
  void Append(const Crc32c& next);

  uint32_t value() const { return value_; }

  // The form that TensorFlow stores.
  uint32_t Masked() const;

 private:
  uint32_t value_ = 0;
  uint64_t length_ = 0;
};

}  // namespace ckptscope
