#include "core/analysis/statistics/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <type_traits>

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

// Counting keeps the processor's integer units busy, so the vector work in the same loop is nearly
// free. A vector of `doubles` holds half of one of `floats`, unless both have one lane.
template <bool kHasPivot, typename Floats, typename Doubles>
Moments FloatLoop(Floats floats, Doubles doubles, const float* values, size_t count, float pivot,
                  uint32_t* table) {
  constexpr size_t kLanes = hn::MaxLanes(Floats());
  constexpr size_t kWays = CodeCounter::kWays;
  const hn::Rebind<float, Doubles> halves;
  const hn::RebindToSigned<Floats> counters;
  auto lowest = hn::Set(floats, HUGE_VALF);
  auto highest = hn::Set(floats, -HUGE_VALF);
  auto zeros = hn::Zero(counters);
  // Use two sets of sums, so that an addition does not wait for the previous addition.
  auto low_sum = hn::Zero(doubles);
  auto high_sum = low_sum;
  auto low_squares = low_sum;
  auto high_squares = low_sum;
  const auto add = [&](const float* half, auto& sum, auto& squares) HWY_ATTR {
    auto offset = hn::PromoteTo(doubles, hn::LoadU(halves, half));
    if constexpr (kHasPivot) offset = hn::Sub(offset, hn::Set(doubles, pivot));
    sum = hn::Add(sum, offset);
    squares = hn::MulAdd(offset, offset, squares);
  };
  std::array<float, kLanes> offsets{};
  for (const float* at = values; at != values + count; at += kLanes) {
    const auto x = hn::LoadU(floats, at);
    lowest = hn::Min(lowest, x);
    highest = hn::Max(highest, x);
    zeros =
        hn::Sub(zeros, hn::BitCast(counters, hn::VecFromMask(floats, hn::Eq(x, hn::Zero(floats)))));
    add(at, low_sum, low_squares);
    if constexpr (kLanes > 1) add(at + (kLanes / 2), high_sum, high_squares);
    if constexpr (kHasPivot) hn::StoreU(hn::Sub(x, hn::Set(floats, pivot)), floats, offsets.data());
    const auto* bytes = reinterpret_cast<const std::byte*>(kHasPivot ? offsets.data() : at);
    // Loads and stores set the pace, so one load brings a value for each way.
    static_assert(kWays == 2);
    using Values = std::conditional_t<kLanes == 1, uint32_t, uint64_t>;
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLanes; lane += kWays) {
      Values pair = 0;
      std::memcpy(&pair, bytes + (lane * sizeof(float)), sizeof pair);
      ++table[size_t{static_cast<uint32_t>(pair) >> 16} * kWays];
      if constexpr (kLanes > 1) ++table[((pair >> 48) * kWays) + 1];
    }
  }
  return {
      .finite = static_cast<int64_t>(count),
      .zeros = hn::GetLane(hn::SumOfLanes(counters, zeros)),
      .min = hn::GetLane(hn::MinOfLanes(floats, lowest)),
      .max = hn::GetLane(hn::MaxOfLanes(floats, highest)),
      .sum = hn::GetLane(hn::SumOfLanes(doubles, hn::Add(low_sum, high_sum))),
      .sum_of_squares = hn::GetLane(hn::SumOfLanes(doubles, hn::Add(low_squares, high_squares)))};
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

Moments FloatKernel(const float* values, size_t count, float pivot, uint32_t* table) {
  // Wider vectors gain nothing here. Where their width is known only at run time, use 128 bits.
  constexpr size_t kMostLanes = HWY_HAVE_SCALABLE ? 4 : 8;
  const hn::CappedTag<float, kMostLanes> floats;
  const hn::CappedTag<double, kMostLanes / 2> doubles;
  const size_t whole = count - (count % hn::Lanes(floats));
  Moments moments = pivot == 0 ? FloatLoop<false>(floats, doubles, values, whole, pivot, table)
                               : FloatLoop<true>(floats, doubles, values, whole, pivot, table);
  if (whole == count) return moments;
  // Unlike a vector, a single float must be loaded from an aligned address.
  std::array<float, kMostLanes> rest{};
  std::memcpy(rest.data(), static_cast<const void*>(values + whole),
              (count - whole) * sizeof(float));
  moments.Merge(FloatLoop<true>(hn::CappedTag<float, 1>(), Single(), rest.data(), count - whole,
                                pivot, table));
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

// Puts each value after those that are smaller. Highway's own sort asks the system for random
// bytes, which takes longer than all this.
void RankSortKernel(float* values, size_t count) {
  const hn::CappedTag<float, 16> floats;
  const hn::RebindToSigned<decltype(floats)> counters;
  std::array<float, kMostRanked> unsorted{};
  std::array<int32_t, kMostRanked> ranks{};
  std::copy_n(values, count, unsorted.begin());
  for (size_t at = 0; at < count; at += hn::Lanes(floats)) {
    const auto x = hn::LoadU(floats, &unsorted[at]);
    auto smaller = hn::Zero(counters);
    for (size_t other = 0; other < count; ++other) {
      const auto is_smaller = hn::VecFromMask(floats, hn::Lt(hn::Set(floats, values[other]), x));
      smaller = hn::Sub(smaller, hn::BitCast(counters, is_smaller));
    }
    hn::StoreU(smaller, counters, &ranks[at]);
  }
  std::array<uint8_t, kMostRanked> equals{};
  // Adding zero turns -0 into 0.
  for (size_t i = 0; i < count; ++i) values[ranks[i] + equals[ranks[i]]++] = unsorted[i] + 0;
}

}  // namespace
}  // namespace ckptscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ckptscope {

namespace {

// Sorts the bits as integers, since Highway 1.0 can leave floats out of order if most are zero.
template <typename Integer, typename Real>
void SortWithVectors(std::span<Real> values) {
  thread_local const hwy::Sorter kSorter;
  // Reverses the order of the negative numbers. It is its own inverse.
  const auto flipped = [](Real value) {
    const auto bits = std::bit_cast<Integer>(value);
    return std::bit_cast<Real>(bits < 0 ? bits ^ std::numeric_limits<Integer>::max() : bits);
  };
  // Adding zero turns -0 into 0.
  for (Real& value : values) value = flipped(value + 0);
  kSorter(reinterpret_cast<Integer*>(values.data()), values.size(), hwy::SortAscending());
  for (Real& value : values) value = flipped(value);
}

}  // namespace

HWY_EXPORT(FloatKernel);
HWY_EXPORT(DoubleKernel);
HWY_EXPORT(LogKernel);
HWY_EXPORT(RankSortKernel);

// Better targets have lower bits.
void LimitVectorsToAvx2() { hwy::DisableTargets(HWY_AVX2 - 1); }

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

Moments MeasureFiniteFloats(std::span<const std::byte> values, float pivot, CodeCounter& counter) {
  return HWY_DYNAMIC_DISPATCH(FloatKernel)(reinterpret_cast<const float*>(values.data()),
                                           values.size() / sizeof(float), pivot, counter.Table());
}

Moments MeasureDoubles(std::span<const double> values, const Frame& frame,
                       std::span<float> offsets) {
  return HWY_DYNAMIC_DISPATCH(DoubleKernel)(values.data(), values.size(), frame, offsets.data());
}

void TakeLogMagnitudes(std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(LogKernel)(values.data(), values.size());
}

void SortNumbers(std::span<double> values) { SortWithVectors<int64_t>(values); }

void SortNumbers(std::span<float> values) {
  if (values.size() > kMostRanked) {
    SortWithVectors<int32_t>(values);
  } else {
    HWY_DYNAMIC_DISPATCH(RankSortKernel)(values.data(), values.size());
  }
}

}  // namespace ckptscope
#endif
