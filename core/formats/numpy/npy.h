#pragma once

#include "core/model/format.h"

namespace ckptscope {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Reads the header only. Two-byte values without a type are bfloat16, which NumPy cannot name.
// NumPy saves a transposed array as it lies in memory.
absl::StatusOr<StoredArray> OpenNpy(const Address& path);

}  // namespace ckptscope
