#include "core/base/checksum.h"

#include <algorithm>
#include <array>
#include <bit>

#include <absl/strings/escaping.h>
#include <isa-l/crc.h>
#include <isa-l/crc64.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

namespace ckptscope {
namespace {

// Polynomials over GF(2) are held reflected: the top bit is x^0.
class Polynomial {
 public:
  constexpr explicit Polynomial(uint32_t bits) : bits_(bits) {
    for (size_t i = 1; i < shifts_.size(); ++i)
      shifts_[i] = Multiply(shifts_[i - 1], shifts_[i - 1]);
  }

  uint32_t MovePast(uint32_t crc, uint64_t bytes) const {
    for (; bytes != 0; bytes &= bytes - 1) crc = Multiply(crc, shifts_[std::countr_zero(bytes)]);
    return crc;
  }

 private:
  static constexpr uint32_t kXToThe8 = 0x00800000;

  constexpr uint32_t Multiply(uint32_t a, uint32_t b) const {
    uint32_t product = 0;
    for (; a != 0; a <<= 1) {
      if ((a >> 31) != 0) product ^= b;
      b = (b >> 1) ^ ((b & 1) != 0 ? bits_ : 0);
    }
    return product;
  }

  uint32_t bits_;
  std::array<uint32_t, 64> shifts_{kXToThe8};  // Item i moves a CRC past 2^i bytes.
};

constexpr Polynomial kCastagnoli(0x82F63B78);
constexpr Polynomial kIeee(0xEDB88320);

}  // namespace

void Checksum::Add(ChecksumKind kind, std::span<const std::byte> bytes) {
  constexpr size_t kLongestCall = size_t{1} << 30;  // ISA-L takes an int.
  kind_ = kind;
  length_ += bytes.size();
  while (!bytes.empty() && kind != ChecksumKind::kNone) {
    const size_t size = std::min(bytes.size(), kLongestCall);
    auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
    value_ = kind == ChecksumKind::kCrc32c ? ~crc32_iscsi(data, static_cast<int>(size), ~value_)
                                           : crc32_gzip_refl(value_, data, size);
    bytes = bytes.subspan(size);
  }
}

void Checksum::Append(const Checksum& next) {
  if (next.kind_ == ChecksumKind::kNone) return;
  kind_ = next.kind_;
  const Polynomial& polynomial = kind_ == ChecksumKind::kCrc32c ? kCastagnoli : kIeee;
  value_ = polynomial.MovePast(value_, next.length_) ^ next.value_;
  length_ += next.length_;
}

uint64_t StableHash(std::string_view bytes) {
  return crc64_ecma_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

std::string Sha256(std::string_view bytes) {
  // OpenSSL must not tidy up at exit, since the pool's threads that have used it are still there.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString(digest);
}

}  // namespace ckptscope
