#include "core/edit/computed/product_kernel.h"

// Highway includes this file again for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/edit/computed/product_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace ckptscope::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Four vectors of one row, so that their additions overlap. Returns how many columns that is.
template <typename Tag>
int64_t AddToColumns(Tag tag, const ThinProduct& product, int64_t column, float* sum) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  for (int64_t row = 0; row < product.rows; ++row) {
    auto a = hn::Zero(tag);
    auto b = a;
    auto c = a;
    auto d = a;
    for (int64_t k = 0; k < product.rank; ++k) {
      const auto factor = hn::Set(tag, product.left[(row * product.rank) + k]);
      const float* right = product.right + (k * product.columns) + column;
      a = hn::MulAdd(factor, hn::LoadU(tag, right), a);
      b = hn::MulAdd(factor, hn::LoadU(tag, right + lanes), b);
      c = hn::MulAdd(factor, hn::LoadU(tag, right + (2 * lanes)), c);
      d = hn::MulAdd(factor, hn::LoadU(tag, right + (3 * lanes)), d);
    }
    float* out = sum + (row * product.columns) + column;
    for (const auto& part : {a, b, c, d}) {
      hn::StoreU(hn::MulAdd(hn::Set(tag, product.scale), part, hn::LoadU(tag, out)), tag, out);
      out += lanes;
    }
  }
  return 4 * lanes;
}

void ProductKernel(const ThinProduct& product, float* sum) {
  const hn::ScalableTag<float> wide;
  const hn::CappedTag<float, 1> one;
  int64_t column = 0;
  while (column + (4 * static_cast<int64_t>(hn::Lanes(wide))) <= product.columns)
    column += AddToColumns(wide, product, column, sum);
  // The same operations, so that a value does not depend on the box in which it is read.
  for (int64_t row = 0; row < product.rows; ++row) {
    for (int64_t rest = column; rest < product.columns; ++rest) {
      auto part = hn::Zero(one);
      for (int64_t k = 0; k < product.rank; ++k)
        part = hn::MulAdd(hn::Set(one, product.left[(row * product.rank) + k]),
                          hn::Set(one, product.right[(k * product.columns) + rest]), part);
      float& out = sum[(row * product.columns) + rest];
      out = hn::GetLane(hn::MulAdd(hn::Set(one, product.scale), part, hn::Set(one, out)));
    }
  }
}

}  // namespace
}  // namespace ckptscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ckptscope {

HWY_EXPORT(ProductKernel);

void AddProduct(const ThinProduct& product, float* sum) {
  HWY_DYNAMIC_DISPATCH(ProductKernel)(product, sum);
}

}  // namespace ckptscope
#endif
