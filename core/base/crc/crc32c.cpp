#include "core/base/crc/crc32c.h"

#include <array>
#include <cstring>

#include <isa-l/crc.h>

#include "core/base/crc/polynomial.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace ckptscope {
namespace {

// A `state` is a CRC without its final inversion.
uint32_t ExtendState(uint32_t state, std::span<const std::byte> bytes) {
  auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
  return crc32_iscsi(data, static_cast<int>(bytes.size()), state);
}

#ifdef __x86_64__
// Without AVX-512, ISA-L uses only the CRC instruction, which took a quarter of a diff's time. The
// vector multiplier is as fast and is another unit, so each takes half of the bytes, in one loop.

constexpr size_t kStreams = 4;
constexpr size_t kVectorBytes = sizeof(__m256i);
constexpr size_t kFoldBytes = kStreams * kVectorBytes;

bool GainsFromBothUnits() {
  static const bool kGains = __builtin_cpu_supports("avx2") &&
                             __builtin_cpu_supports("vpclmulqdq") &&
                             !__builtin_cpu_supports("avx512f");
  return kGains;
}

// The size must be a multiple of 2 * kFoldBytes.
[[gnu::target("avx2,sse4.2,pclmul,vpclmulqdq")]] uint32_t ExtendOnBothUnits(
    uint32_t state, std::span<const std::byte> bytes) {
  // These carry the low and the high half of a 128-bit lane forward by kFoldBytes.
  constexpr uint32_t kLow = kCastagnoli.XToThe((8 * kFoldBytes) + 31);
  constexpr uint32_t kHigh = kCastagnoli.XToThe((8 * kFoldBytes) - 33);
  const __m256i factors = _mm256_setr_epi64x(kLow, kHigh, kLow, kHigh);
  const size_t stream_bytes = bytes.size() / 2 / kStreams;
  const std::byte* second_half = bytes.data() + (bytes.size() / 2);

  std::array<uint64_t, kStreams> streams{};
  __m256i folded[kStreams] = {};  // NOLINT(*-c-arrays): a template would drop the attributes.
  for (size_t at = 0; at < stream_bytes; at += kVectorBytes) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kStreams; ++i) {
      const auto* next = reinterpret_cast<const __m256i_u*>(second_half + (at * kStreams)) + i;
      folded[i] = _mm256_clmulepi64_epi128(folded[i], factors, 0x00) ^
                  _mm256_clmulepi64_epi128(folded[i], factors, 0x11) ^ _mm256_loadu_si256(next);
#pragma GCC unroll 4
      for (size_t each = 0; each < kStreams; ++each) {
        uint64_t word = 0;
        std::memcpy(&word, &bytes[(each * stream_bytes) + at + (i * sizeof word)], sizeof word);
        streams[each] = _mm_crc32_u64(streams[each], word);
      }
    }
  }
  for (const uint64_t stream : streams)
    state = kCastagnoli.MovePast(state, stream_bytes) ^ static_cast<uint32_t>(stream);
  // The folded bytes have the CRC of the second half.
  return kCastagnoli.MovePast(state, bytes.size() / 2) ^
         ExtendState(0, std::as_bytes(std::span(folded)));
}
#endif

}  // namespace

uint32_t ExtendCrc32c(uint32_t crc, std::span<const std::byte> bytes) {
  uint32_t state = ~crc;
#ifdef __x86_64__
  // Joining the parts of a shorter run would cost more than it saves.
  constexpr size_t kShortest = 32 << 10;
  if (const size_t whole = bytes.size() / kShortest * kShortest;
      whole > 0 && GainsFromBothUnits()) {
    state = ExtendOnBothUnits(state, bytes.first(whole));
    bytes = bytes.subspan(whole);
  }
#endif
  return ~ExtendState(state, bytes);
}

}  // namespace ckptscope
