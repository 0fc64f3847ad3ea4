#include "core/base/crc32c.h"

#include <algorithm>
#include <array>
#include <bit>

#include <isa-l/crc.h>

namespace ckptscope {
namespace {

// Polynomials over GF(2) are held reflected: the top bit is x^0.
constexpr uint32_t kPolynomial = 0x82F63B78;
constexpr uint32_t kXToThe8 = 0x00800000;

constexpr uint32_t Multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1) {
    if ((a >> 31) != 0) product ^= b;
    b = (b >> 1) ^ ((b & 1) != 0 ? kPolynomial : 0);
  }
  return product;
}

// Item i moves a CRC past 2^i bytes.
constexpr auto kByteShifts = [] {
  std::array<uint32_t, 64> shifts{kXToThe8};
  for (size_t i = 1; i < shifts.size(); ++i) shifts[i] = Multiply(shifts[i - 1], shifts[i - 1]);
  return shifts;
}();

}  // namespace

void Crc32c::Add(std::span<const std::byte> bytes) {
  constexpr size_t kLongestCall = size_t{1} << 30;  // ISA-L takes an int.
  length_ += bytes.size();
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), kLongestCall);
    auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
    value_ = ~crc32_iscsi(data, static_cast<int>(size), ~value_);
    bytes = bytes.subspan(size);
  }
}

void Crc32c::Append(const Crc32c& next) {
  for (uint64_t rest = next.length_; rest != 0; rest &= rest - 1) {
    value_ = Multiply(value_, kByteShifts[std::countr_zero(rest)]);
  }
  value_ ^= next.value_;
  length_ += next.length_;
}

uint32_t Crc32c::Masked() const { return std::rotr(value_, 15) + 0xA282EAD8; }

}  // namespace ckptscope
