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

Difference PairKernel(const std::byte* a, const std::byte* b, size_t count) {
  const hn::ScalableTag<double> doubles;
  const hn::Rebind<float, decltype(doubles)> floats;
  const size_t lanes = hn::Lanes(doubles);
  auto largest = hn::Zero(doubles);
  auto squares_of_a = largest;
  auto squares_of_b = largest;
  auto squares_of_change = largest;
  auto products = largest;
  const auto add = [&](const float* left, const float* right) HWY_ATTR {
    const auto x = hn::PromoteTo(doubles, hn::LoadU(floats, left));
    const auto y = hn::PromoteTo(doubles, hn::LoadU(floats, right));
    const auto change = hn::Sub(y, x);
    largest = hn::Max(largest, hn::Abs(change));
    squares_of_a = hn::MulAdd(x, x, squares_of_a);
    squares_of_b = hn::MulAdd(y, y, squares_of_b);
    squares_of_change = hn::MulAdd(change, change, squares_of_change);
    products = hn::MulAdd(x, y, products);
  };
  size_t at = 0;
  for (; at + lanes <= count; at += lanes)
    add(reinterpret_cast<const float*>(a) + at, reinterpret_cast<const float*>(b) + at);
  // Pad the last vector with zeros, which do not change the sums.
  std::array<float, hn::MaxLanes(decltype(doubles)())> rest_of_a{};
  auto rest_of_b = rest_of_a;
  std::memcpy(rest_of_a.data(), a + (at * sizeof(float)), (count - at) * sizeof(float));
  std::memcpy(rest_of_b.data(), b + (at * sizeof(float)), (count - at) * sizeof(float));
  add(rest_of_a.data(), rest_of_b.data());
  return {.compared = static_cast<int64_t>(count),
          .max_abs = hn::GetLane(hn::MaxOfLanes(doubles, largest)),
          .squares_of_a = hn::GetLane(hn::SumOfLanes(doubles, squares_of_a)),
          .squares_of_b = hn::GetLane(hn::SumOfLanes(doubles, squares_of_b)),
          .squares_of_change = hn::GetLane(hn::SumOfLanes(doubles, squares_of_change)),
          .products = hn::GetLane(hn::SumOfLanes(doubles, products))};
}

}  // namespace
}  // namespace ckptscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ckptscope {

HWY_EXPORT(PairKernel);

Difference SumFloatPairs(std::span<const std::byte> a, std::span<const std::byte> b) {
  return HWY_DYNAMIC_DISPATCH(PairKernel)(a.data(), b.data(), a.size() / sizeof(float));
}

}  // namespace ckptscope
#endif
