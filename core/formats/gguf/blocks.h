#pragma once

#include <span>
#include <string_view>

#include "core/tensor/dtype.h"

namespace ckptscope {

// A type of GGUF. A plain type has blocks of one value.
struct GgufType {
  uint32_t number = 0;
  std::string_view name;  // Empty for a plain type.
  int64_t values = 1;     // In a block.
  int64_t bytes = 0;
  DType dtype = DType::kFloat32;  // As which it is read.
  bool is_decoded = true;
};

// Null for a type that we do not know.
const GgufType* FindGgufType(uint32_t number);

// Turns whole blocks of a decoded block type into floats.
void DecodeBlocks(const GgufType& type, std::span<const uint8_t> blocks, float* out);

}  // namespace ckptscope
