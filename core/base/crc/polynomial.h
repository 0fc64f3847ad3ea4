#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace ckptscope {

// Arithmetic modulo the polynomial of a CRC. Values are held reflected: the top bit is x^0.
class CrcPolynomial {
 public:
  constexpr explicit CrcPolynomial(uint32_t bits) : bits_(bits) {
    for (size_t i = 1; i < shifts_.size(); ++i)
      shifts_[i] = Multiply(shifts_[i - 1], shifts_[i - 1]);
  }

  // What `crc` contributes to the CRC of a run that goes on for `bytes` more.
  constexpr uint32_t MovePast(uint32_t crc, uint64_t bytes) const {
    for (; bytes != 0; bytes &= bytes - 1) crc = Multiply(crc, shifts_[std::countr_zero(bytes)]);
    return crc;
  }

  constexpr uint32_t XToThe(uint64_t power) const {
    return MovePast(kOne >> (power % 8), power / 8);
  }

 private:
  static constexpr uint32_t kOne = 0x80000000;

  constexpr uint32_t Multiply(uint32_t a, uint32_t b) const {
    uint32_t product = 0;
    for (; a != 0; a <<= 1) {
      product ^= b * (a >> 31);
      b = (b >> 1) ^ (bits_ * (b & 1));
    }
    return product;
  }

  uint32_t bits_;
  std::array<uint32_t, 64> shifts_{kOne >> 8};  // Item i moves a CRC past 2^i bytes.
};

inline constexpr CrcPolynomial kCastagnoli(0x82F63B78);
inline constexpr CrcPolynomial kIeee(0xEDB88320);

}  // namespace ckptscope
