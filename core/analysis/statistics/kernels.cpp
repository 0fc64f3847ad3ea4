#include "core/analysis/statistics/kernels.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstring>

#include <hwy/contrib/sort/vqsort.h>

// Highway includes this file again for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/analysis/statistics/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ckptscope::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// The count for each loop must be a multiple of the lane count. The remainder goes through the same
// loop with one lane.

template <typename Doubles>
Moments FloatLoop(Doubles doubles, const float* values, size_t count, float pivot, float* offsets) {
  const hn::Rebind<float, Doubles> floats;
  const hn::RebindToSigned<decltype(floats)> counters;
  const size_t lanes = hn::Lanes(floats);
  const auto narrow_pivot = hn::Set(floats, pivot);
  const auto wide_pivot = hn::Set(doubles, pivot);
  auto lowest = hn::Set(floats, HUGE_VALF);
  auto highest = hn::Set(floats, -HUGE_VALF);
  auto zeros = hn::Zero(counters);
  const auto add = [&](size_t at, hn::Vec<Doubles>& sum, hn::Vec<Doubles>& squares) HWY_ATTR {
    const auto x = hn::LoadU(floats, values + at);
    lowest = hn::Min(lowest, x);
    highest = hn::Max(highest, x);
    zeros =
        hn::Sub(zeros, hn::BitCast(counters, hn::VecFromMask(floats, hn::Eq(x, hn::Zero(floats)))));
    hn::StoreU(hn::Sub(x, narrow_pivot), floats, offsets + at);
    const auto offset = hn::Sub(hn::PromoteTo(doubles, x), wide_pivot);
    sum = hn::Add(sum, offset);
    squares = hn::MulAdd(offset, offset, squares);
  };
  // Use two sets of sums, so that an addition does not wait for the previous addition.
  auto even_sum = hn::Zero(doubles);
  auto odd_sum = even_sum;
  auto even_squares = even_sum;
  auto odd_squares = even_sum;
  size_t at = 0;
  for (; at + (2 * lanes) <= count; at += 2 * lanes) {
    add(at, even_sum, even_squares);
    add(at + lanes, odd_sum, odd_squares);
  }
  if (at < count) add(at, even_sum, even_squares);
  return {
      .finite = static_cast<int64_t>(count),
      .zeros = hn::GetLane(hn::SumOfLanes(counters, zeros)),
      .min = hn::GetLane(hn::MinOfLanes(floats, lowest)),
      .max = hn::GetLane(hn::MaxOfLanes(floats, highest)),
      .sum = hn::GetLane(hn::SumOfLanes(doubles, hn::Add(even_sum, odd_sum))),
      .sum_of_squares = hn::GetLane(hn::SumOfLanes(doubles, hn::Add(even_squares, odd_squares)))};
}

template <typename Doubles>
Moments DoubleLoop(Doubles d, const double* values, size_t count, const Frame& frame,
                   float* offsets) {
  const hn::Rebind<float, Doubles> floats;
  const auto scaled_pivot = hn::Set(d, frame.pivot * frame.moment_scale);
  auto lowest = hn::Set(d, kInfinity);
  auto highest = hn::Set(d, -kInfinity);
  auto sum = hn::Zero(d);
  auto squares = hn::Zero(d);
  size_t finite = 0;
  size_t nan = 0;
  size_t zeros = 0;
  for (size_t at = 0; at < count; at += hn::Lanes(d)) {
    const auto x = hn::LoadU(d, values + at);
    const auto is_finite = hn::IsFinite(x);
    finite += hn::CountTrue(d, is_finite);
    nan += hn::CountTrue(d, hn::IsNaN(x));
    zeros += hn::CountTrue(d, hn::Eq(x, hn::Zero(d)));
    lowest = hn::Min(lowest, hn::IfThenElse(is_finite, x, lowest));
    highest = hn::Max(highest, hn::IfThenElse(is_finite, x, highest));
    const auto scaled = hn::Mul(x, hn::Set(d, frame.moment_scale));
    const auto offset = hn::IfThenElseZero(is_finite, hn::Sub(scaled, scaled_pivot));
    sum = hn::Add(sum, offset);
    squares = hn::MulAdd(offset, offset, squares);
    const auto binned = hn::Mul(hn::Sub(x, hn::Set(d, frame.pivot)), hn::Set(d, frame.bin_scale));
    const auto clamped = hn::Clamp(binned, hn::Set(d, -FLT_MAX), hn::Set(d, FLT_MAX));
    hn::StoreU(hn::DemoteTo(floats, hn::IfThenElse(is_finite, clamped, hn::Set(d, kNaN))), floats,
               offsets + at);
  }
  return {.finite = static_cast<int64_t>(finite),
          .nan = static_cast<int64_t>(nan),
          .inf = static_cast<int64_t>(count - finite - nan),
          .zeros = static_cast<int64_t>(zeros),
          .min = hn::GetLane(hn::MinOfLanes(d, lowest)),
          .max = hn::GetLane(hn::MaxOfLanes(d, highest)),
          .sum = hn::GetLane(hn::SumOfLanes(d, sum)),
          .sum_of_squares = hn::GetLane(hn::SumOfLanes(d, squares))};
}

template <typename Doubles>
void LogLoop(Doubles d, double* values, size_t count) {
  for (size_t at = 0; at < count; at += hn::Lanes(d)) {
    const auto x = hn::Abs(hn::LoadU(d, values + at));
    const auto logarithm = hn::IfThenElse(hn::IsFinite(x), hn::Log10(d, x), hn::Set(d, kNaN));
    hn::StoreU(hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Set(d, -kInfinity), logarithm), d,
               values + at);
  }
}

using Wide = hn::ScalableTag<double>;
using Single = hn::CappedTag<double, 1>;

size_t WholeVectors(size_t count) { return count - (count % hn::Lanes(Wide())); }

Moments FloatKernel(const float* values, size_t count, float pivot, float* offsets) {
  const size_t whole = WholeVectors(count);
  Moments moments = FloatLoop(Wide(), values, whole, pivot, offsets);
  if (whole == count) return moments;
  // Unlike a vector, a single float must be loaded from an aligned address.
  std::array<float, hn::MaxLanes(Wide())> rest{};
  std::memcpy(rest.data(), static_cast<const void*>(values + whole),
              (count - whole) * sizeof(float));
  moments.Merge(FloatLoop(Single(), rest.data(), count - whole, pivot, offsets + whole));
  return moments;
}

Moments DoubleKernel(const double* values, size_t count, const Frame& frame, float* offsets) {
  const size_t whole = WholeVectors(count);
  Moments moments = DoubleLoop(Wide(), values, whole, frame, offsets);
  moments.Merge(DoubleLoop(Single(), values + whole, count - whole, frame, offsets + whole));
  return moments;
}

void LogKernel(double* values, size_t count) {
  const size_t whole = WholeVectors(count);
  LogLoop(Wide(), values, whole);
  LogLoop(Single(), values + whole, count - whole);
}

}  // namespace
}  // namespace ckptscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ckptscope {

HWY_EXPORT(FloatKernel);
HWY_EXPORT(DoubleKernel);
HWY_EXPORT(LogKernel);

void Moments::Merge(const Moments& other) {
  finite += other.finite;
  nan += other.nan;
  inf += other.inf;
  zeros += other.zeros;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  sum += other.sum;
  sum_of_squares += other.sum_of_squares;
}

Moments MeasureFiniteFloats(std::span<const std::byte> values, float pivot,
                            std::span<float> offsets) {
  return HWY_DYNAMIC_DISPATCH(FloatKernel)(reinterpret_cast<const float*>(values.data()),
                                           values.size() / sizeof(float), pivot, offsets.data());
}

Moments MeasureDoubles(std::span<const double> values, const Frame& frame,
                       std::span<float> offsets) {
  return HWY_DYNAMIC_DISPATCH(DoubleKernel)(values.data(), values.size(), frame, offsets.data());
}

void TakeLogMagnitudes(std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(LogKernel)(values.data(), values.size());
}

void SortDoubles(std::span<double> values) {
  thread_local const hwy::Sorter kSorter;
  // Adding zero turns -0 into 0. The sort leaves the two in a random order.
  for (double& value : values) value += 0.0;
  kSorter(values.data(), values.size(), hwy::SortAscending());
}

}  // namespace ckptscope
#endif
