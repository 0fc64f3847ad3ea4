#pragma once

#include <filesystem>

#include "core/tensor/assembled.h"

namespace ckptscope {

struct NpyArray {
  TensorHandle values;  // As stored. Its key is the file's path.
  // NumPy saves a transposed array as it lies in memory, so the axes of `values` are in reverse.
  bool is_transposed = false;
};

// Reads the header only. Two-byte values without a type are bfloat16, which NumPy cannot name.
absl::StatusOr<NpyArray> OpenNpy(const std::filesystem::path& path);

}  // namespace ckptscope
