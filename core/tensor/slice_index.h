#pragma once

#include <span>
#include <vector>

#include "core/tensor/shape.h"

namespace ckptscope {

bool AnyOverlap(std::span<const Box> slices);

// Finds the slices of a tensor that a box may touch, without a pass over all of them.
class SliceIndex {
 public:
  explicit SliceIndex(std::span<const Box> slices);

  // Returns slice numbers in ascending order.
  std::vector<size_t> Near(const Box& box) const;
  int64_t stored_elements() const { return stored_elements_; }

 private:
  struct Entry {
    int64_t start = 0;
    int64_t farthest_end = 0;  // The largest end of this slice and all earlier entries.
    size_t slice = 0;
  };

  size_t axis_ = 0;  // The axis with the most distinct slice starts.
  std::vector<Entry> entries_;
  int64_t stored_elements_ = 0;
};

}  // namespace ckptscope
