#pragma once

#include <bit>

#include "core/base/checksum.h"

namespace ckptscope {

// TensorFlow stores every CRC-32C in this form.
inline uint32_t Masked(const Checksum& crc) { return std::rotr(crc.value(), 15) + 0xA282EAD8; }

}  // namespace ckptscope
