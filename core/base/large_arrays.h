#pragma once

#include <cstddef>
#include <vector>

#include "core/base/platform.h"

namespace ckptscope {

// Reserves room in a vector or a string that may hold millions of items. With ordinary pages, the
// page faults and TLB misses of such an array make a join grow faster than its size.
void ReserveLarge(auto& array, size_t count) {
  array.reserve(count);
  AdviseHugePages(array.data(), count * sizeof(*array.data()));
}

template <typename T>
std::vector<T> LargeVector(size_t count, const T& value = {}) {
  std::vector<T> array;
  ReserveLarge(array, count);
  array.resize(count, value);
  return array;
}

}  // namespace ckptscope
