#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "core/analysis/wide_sum.h"
#include "core/base/work.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// How far B is from A. The figures are over the positions that are finite in both, and a complex
// number counts as its two parts.
struct Difference {
  bool is_identical = true;        // In dtype and in every bit.
  int64_t non_finite_changes = 0;  // Positions that are not finite, and not alike.
  int64_t compared = 0;
  double max_abs = 0;
  WideSum squares_of_a = 0;
  WideSum squares_of_b = 0;
  WideSum squares_of_change = 0;
  WideSum products = 0;

  // Numbers of any dtypes, as many in each.
  void Add(DType dtype_a, std::span<const std::byte> a, DType dtype_b,
           std::span<const std::byte> b);
  void Add(std::span<const double> a, std::span<const double> b);
  void Add(const Difference& other);

  double NormOfA() const { return static_cast<double>(std::sqrt(squares_of_a)); }
  double NormOfChange() const { return static_cast<double>(std::sqrt(squares_of_change)); }
  // ‖b − a‖ / ‖a‖. Infinite if only A is all zeros.
  double RelativeL2() const;
  // Such a change, as of a bias since step 0, has no relative size; "Inf" would read as a blow-up.
  bool IsFromZero() const { return squares_of_a == 0 && squares_of_change > 0; }
  // None if either is all zeros.
  std::optional<double> Cosine() const;
};

// Over the overlap of two tensors of one rank, which may differ in slicing and dtype. It fails if
// either is damaged. Progress advances by the bytes of A.
absl::StatusOr<Difference> CompareTensors(const TensorHandle& a, const TensorHandle& b,
                                          const Work& work);

// The largest shape that fits in both, which have one rank.
Shape OverlapOf(const Shape& a, const Shape& b);

}  // namespace ckptscope
