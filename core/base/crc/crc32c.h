#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ckptscope {

// Continues the CRC-32C `crc` over `bytes`, of which there must be fewer than 2^31.
uint32_t ExtendCrc32c(uint32_t crc, std::span<const std::byte> bytes);

}  // namespace ckptscope
