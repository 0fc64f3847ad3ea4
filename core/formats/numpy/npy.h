#pragma once

#include "core/model/format.h"

namespace ckptscope {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Reads only the header. Untyped two-byte values are read as bfloat16, which NumPy has no name for.
// NumPy saves a transposed array in its memory order.
absl::StatusOr<StoredArray> OpenNpy(const Address& path);

}  // namespace ckptscope
