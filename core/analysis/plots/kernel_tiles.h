#pragma once

#include <cstdint>
#include <vector>

#include "core/base/status.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// The first filters of a 2D convolution, for the first of their input channels.
struct KernelTiles {
  int64_t height = 0;
  int64_t width = 0;
  int64_t inputs = 0;
  int64_t filters = 0;
  int64_t all_inputs = 0;
  int64_t all_filters = 0;
  std::vector<double> values;  // By filter, input, row and column.
  double largest = 0;          // The largest finite |value| among them.

  // Three input channels are taken to be red, green and blue.
  bool is_color() const { return all_inputs == 3; }
  double At(int64_t filter, int64_t input, int64_t row, int64_t column) const {
    return values[(((((filter * inputs) + input) * height) + row) * width) + column];
  }
};

// The axes are height, width, in, out, or with `has_units_first` out, in, height, width.
bool IsConvolutionKernel(const TensorInfo& info, bool has_units_first);
absl::StatusOr<KernelTiles> ReadKernelTiles(const TensorHandle& kernel, bool has_units_first);

}  // namespace ckptscope
