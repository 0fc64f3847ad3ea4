#pragma once

#include <cstdint>
#include <span>

#include "core/analysis/rows.h"
#include "core/tensor/assembled.h"

namespace ckptscope {

// How far B is from A, over the positions that are finite in both.
struct Difference {
  bool is_identical = true;        // In dtype and in every bit.
  int64_t non_finite_changes = 0;  // Positions that are not finite, and not alike.
  double max_abs = 0;
  double squares_of_a = 0;
  double squares_of_change = 0;

  void Add(std::span<const double> a, std::span<const double> b);
  void Add(const Difference& other);
  // ‖b − a‖ / ‖a‖. Infinite if only A is all zeros.
  double RelativeL2() const;
};

// They have one shape, but may differ in slicing and dtype. Fails if either is damaged. Progress
// advances by the bytes of A.
absl::StatusOr<Difference> CompareTensors(const TensorHandle& a, const TensorHandle& b,
                                          const Work& work);

struct TableDifference {
  int64_t common = 0;
  int64_t only_a = 0;
  int64_t only_b = 0;
  Difference of_common;
};

// Joins two tables of one width by id.
absl::StatusOr<TableDifference> CompareTables(const Rows& a, const Rows& b, const Work& work);

}  // namespace ckptscope
