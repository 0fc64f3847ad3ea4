#pragma once

#include <string_view>

#include "core/tensor/dtype.h"

namespace ckptscope {

struct SafetensorsDType {
  std::string_view code;
  DType dtype;
  int bits;
};

// Both return null if safetensors has no such dtype.
const SafetensorsDType* FindSafetensorsDType(std::string_view code);
const SafetensorsDType* FindSafetensorsDType(DType dtype);

}  // namespace ckptscope
