#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "core/analysis/wide_sum.h"
#include "core/base/work.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// How far B is from A. The statistics cover the positions that are finite in both tensors. A
// complex number counts as two values.
struct Difference {
  bool is_identical = true;        // The dtype and every bit are the same.
  int64_t non_finite_changes = 0;  // Positions that differ and are not finite in A or B.
  int64_t compared = 0;
  double max_abs = 0;
  WideSum squares_of_a = 0;
  WideSum squares_of_b = 0;
  WideSum squares_of_change = 0;
  WideSum products = 0;

  // `a` and `b` may have any numeric dtypes, but must have the same number of elements.
  void Add(DType dtype_a, std::span<const std::byte> a, DType dtype_b,
           std::span<const std::byte> b);
  void Add(std::span<const double> a, std::span<const double> b);
  void Add(const Difference& other);

  double NormOfA() const { return static_cast<double>(std::sqrt(squares_of_a)); }
  double NormOfChange() const { return static_cast<double>(std::sqrt(squares_of_change)); }
  // ‖b − a‖ / ‖a‖. Infinite if only A is all zeros.
  double RelativeL2() const;
  // A change from all zeros, such as a bias since step 0, has no relative size. Showing "Inf" would
  // look like divergence.
  bool IsFromZero() const { return squares_of_a == 0 && squares_of_change > 0; }
  // Returns nullopt if A or B is all zeros.
  std::optional<double> Cosine() const;
};

// Compares the overlap of two tensors of the same rank, which may differ in slicing and dtype.
// Fails if either tensor is damaged. Progress advances by the bytes of A.
absl::StatusOr<Difference> CompareTensors(const TensorHandle& a, const TensorHandle& b,
                                          const Work& work);

// Returns the largest shape that fits in both shapes, which must have the same rank.
Shape OverlapOf(const Shape& a, const Shape& b);

}  // namespace ckptscope
