#include "core/base/checksum.h"

#include <algorithm>

#include <absl/strings/escaping.h>
#include <isa-l/crc.h>
#include <isa-l/crc64.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include "core/base/crc/crc32c.h"
#include "core/base/crc/polynomial.h"

namespace ckptscope {

void Checksum::Add(ChecksumKind kind, std::span<const std::byte> bytes) {
  constexpr size_t kLongestCall = size_t{1} << 30;  // ISA-L takes an int.
  kind_ = kind;
  length_ += bytes.size();
  while (!bytes.empty() && kind != ChecksumKind::kNone) {
    const size_t size = std::min(bytes.size(), kLongestCall);
    value_ =
        kind == ChecksumKind::kCrc32c
            ? ExtendCrc32c(value_, bytes.first(size))
            : crc32_gzip_refl(value_, reinterpret_cast<const unsigned char*>(bytes.data()), size);
    bytes = bytes.subspan(size);
  }
}

void Checksum::Append(const Checksum& next) {
  if (next.kind_ == ChecksumKind::kNone) return;
  kind_ = next.kind_;
  const CrcPolynomial& polynomial = kind_ == ChecksumKind::kCrc32c ? kCastagnoli : kIeee;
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
