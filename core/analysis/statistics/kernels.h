#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "core/analysis/statistics/code_counter.h"

namespace ckptscope {

// The inner loops, compiled for each instruction set and chosen at run time. Inputs may have any
// length and alignment.

// Makes all vector code run as on a processor without AVX-512. Call it before any kernel.
void LimitVectorsToAvx2();

// The origin and scales for measuring values. Sums and bins taken around a pivot inside the data
// stay precise when the data is narrow and far from zero. The scales are powers of two that keep
// very large and very small doubles in range.
struct Frame {
  double pivot = 0;
  double moment_scale = 1;
  double bin_scale = 1;
};

struct Moments {
  int64_t finite = 0;
  int64_t nan = 0;
  int64_t inf = 0;
  int64_t zeros = 0;
  // Over the finite values; the sums are of (x - pivot) * moment_scale.
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;
  double sum_of_squares = 0;

  void Merge(const Moments& other);
};

// Measures float32 values with both scales at 1, and counts the code of each x - pivot. Non-finite
// values are not skipped, so if the sum is not finite the caller must take the moments again with
// MeasureDoubles. The counts are right either way.
Moments MeasureFiniteFloats(std::span<const std::byte> values, float pivot, CodeCounter& counter);

// Writes (x - pivot) * bin_scale to `offsets`, clamped to finite floats; NaN where x is not finite.
Moments MeasureDoubles(std::span<const double> values, const Frame& frame,
                       std::span<float> offsets);

// Replaces each x by log10 |x|. Zero gives -Inf; NaN and infinity give NaN.
void TakeLogMagnitudes(std::span<double> values);

// Up to this many floats are sorted by counting the smaller ones.
constexpr size_t kMostRanked = 64;

// No value may be NaN.
void SortNumbers(std::span<double> values);
void SortNumbers(std::span<float> values);

}  // namespace ckptscope
