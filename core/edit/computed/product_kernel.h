#pragma once

#include <cstdint>

namespace ckptscope {

// scale × left × right, for row-major matrices with a small inner size.
struct ThinProduct {
  const float* left = nullptr;
  const float* right = nullptr;
  int64_t rows = 0;
  int64_t rank = 0;
  int64_t columns = 0;
  float scale = 1;
};

// Eigen would use only the instructions that every processor has.
void AddProduct(const ThinProduct& product, float* sum);

}  // namespace ckptscope
