#include "core/analysis/statistics/pair_kernels.h"

#include <array>
#include <cstring>

// Highway includes this file again for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/analysis/statistics/pair_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ckptscope::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <bool kAreIdentical>
Difference PairLoop(const std::byte* a, const std::byte* b, size_t count) {
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<float, decltype(doubles)> floats;
  const size_t lanes = hn::Lanes(doubles);
  auto largest = hn::Zero(doubles);
  auto squares_of_a = largest;
  auto squares_of_b = largest;
  auto squares_of_change = largest;
  auto products = largest;
  // With a second set of sums, an addition does not wait for the previous addition.
  auto odd_largest = largest;
  auto odd_of_a = largest;
  auto odd_of_b = largest;
  auto odd_of_change = largest;
  auto odd_products = largest;
  const auto add = [&](const float* left, const float* right, auto& max, auto& of_a, auto& of_b,
                       auto& of_change, auto& of_both) HWY_ATTR __attribute__((always_inline)) {
    const auto x = hn::PromoteTo(doubles, hn::LoadU(floats, left));
    of_a = hn::MulAdd(x, x, of_a);
    if (kAreIdentical) return;
    const auto y = hn::PromoteTo(doubles, hn::LoadU(floats, right));
    const auto change = hn::Sub(y, x);
    max = hn::Max(max, hn::Abs(change));
    of_b = hn::MulAdd(y, y, of_b);
    of_change = hn::MulAdd(change, change, of_change);
    of_both = hn::MulAdd(x, y, of_both);
  };
  const auto add_two = [&](const float* left,
                           const float* right) HWY_ATTR __attribute__((always_inline)) {
    add(left, right, largest, squares_of_a, squares_of_b, squares_of_change, products);
    add(left + lanes, right + lanes, odd_largest, odd_of_a, odd_of_b, odd_of_change, odd_products);
  };
  size_t at = 0;
  for (; at + (2 * lanes) <= count; at += 2 * lanes)
    add_two(reinterpret_cast<const float*>(a) + at, reinterpret_cast<const float*>(b) + at);
  // Pad the last vectors with zeros, which do not change the sums.
  std::array<float, 2 * hn::MaxLanes(decltype(doubles)())> rest_of_a{};
  auto rest_of_b = rest_of_a;
  std::memcpy(rest_of_a.data(), a + (at * sizeof(float)), (count - at) * sizeof(float));
  std::memcpy(rest_of_b.data(), b + (at * sizeof(float)), (count - at) * sizeof(float));
  add_two(rest_of_a.data(), rest_of_b.data());
  const auto total = [&](const auto& even, const auto& odd) HWY_ATTR {
    return hn::GetLane(hn::SumOfLanes(doubles, hn::Add(even, odd)));
  };
  return {.compared = static_cast<int64_t>(count),
          .max_abs = hn::GetLane(hn::MaxOfLanes(doubles, hn::Max(largest, odd_largest))),
          .squares_of_a = total(squares_of_a, odd_of_a),
          .squares_of_b = total(squares_of_b, odd_of_b),
          .squares_of_change = total(squares_of_change, odd_of_change),
          .products = total(products, odd_products)};
}

Difference PairKernel(const std::byte* a, const std::byte* b, size_t count, bool are_identical) {
  if (!are_identical) return PairLoop<false>(a, b, count);
  Difference sums = PairLoop<true>(a, b, count);
  sums.products = sums.squares_of_b = sums.squares_of_a;
  return sums;
}

}  // namespace
}  // namespace ckptscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ckptscope {

HWY_EXPORT(PairKernel);

Difference SumFloatPairs(std::span<const std::byte> a, std::span<const std::byte> b,
                         bool are_identical) {
  return HWY_DYNAMIC_DISPATCH(PairKernel)(a.data(), b.data(), a.size() / sizeof(float),
                                          are_identical);
}

}  // namespace ckptscope
#endif
