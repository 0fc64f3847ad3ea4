#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/work.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// The singular values of a weight, as a matrix with one output unit in each column.
struct Spectrum {
  std::vector<double> values;  // Falling.
  int64_t count = 0;           // How many the matrix has.
  double stable_rank = 0;      // ‖W‖² / σ₁², or 0 for a matrix of zeros.

  // "The stable rank is 3.9, of at most 128."
  std::string Describe() const;
};

// Whether it is a tensor of real numbers with at least two rows and two columns.
bool HasSpectrum(const TensorInfo& info, bool has_units_first);

// Gives all values if the matrix has at most 1,024 rows or columns. Otherwise it estimates the
// largest 64 from below. The matrix is read in blocks, and its checksums are verified.
absl::StatusOr<Spectrum> ComputeSpectrum(const TensorHandle& tensor, bool has_units_first,
                                         const Work& work = {});

}  // namespace ckptscope
