#pragma once

#include <cmath>
#include <numeric>
#include <span>

namespace ckptscope {

// A type that can hold the square of any double.
using WideSum = long double;

// Whether a sum of squares computed in double is unaffected by overflow and underflow.
inline bool IsSafeSum(double squares) { return squares > 1e-280 && squares < 1e280; }

inline double NormOf(std::span<const double> values) {
  const double quick = std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
  if (IsSafeSum(quick)) return std::sqrt(quick);
  WideSum squares = 0;
  for (const WideSum value : values) squares += value * value;
  return static_cast<double>(std::sqrt(squares));
}

}  // namespace ckptscope
