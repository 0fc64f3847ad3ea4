#include "core/analysis/plots/spectrum.h"

#include <cmath>
#include <numeric>

#include "core/analysis/plots/kernel_tiles.h"
#include "core/edit/computed/computed.h"
#include "tests/support/files.h"
#include "tests/support/json_output.h"
#include "tests/support/toy_transformer.h"

namespace ckptscope::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

// Row r has one value, 1 / (r + 1), in a column of its own. So those are its singular values.
TensorHandle Shuffled(int64_t rows, int64_t columns) {
  std::vector<double> values(rows * columns);
  for (int64_t row = 0; row < std::min(rows, columns); ++row)
    values[(row * columns) + ((row * 7) % columns)] = 1.0 / static_cast<double>(row + 1);
  return FromValues(DType::kFloat64, {rows, columns}, std::move(values));
}

TEST(Spectrum, IsExactForTallAndWideMatrices) {
  for (const TensorHandle& matrix : {Shuffled(50, 3), Shuffled(3, 50)}) {
    const Spectrum spectrum = Must(ComputeSpectrum(matrix, false));
    EXPECT_THAT(spectrum.values,
                ElementsAre(DoubleNear(1, 1e-9), DoubleNear(0.5, 1e-9), DoubleNear(1.0 / 3, 1e-9)));
    EXPECT_NEAR(spectrum.stable_rank, 1 + 0.25 + (1.0 / 9), 1e-9);
  }
}

TEST(Spectrum, EstimatesTheLargestValuesOfALargeMatrix) {
  const Spectrum spectrum = Must(ComputeSpectrum(Shuffled(1030, 1025), false));
  ASSERT_EQ(spectrum.values.size(), 64);
  for (size_t i = 0; i < 64; ++i)
    EXPECT_NEAR(spectrum.values[i] * static_cast<double>(i + 1), 1, 1e-6) << i;
  EXPECT_THAT(spectrum.Describe(), HasSubstr("of at most 1,025. These are estimates"));
}

TEST(Spectrum, PutsAUnitInEachColumn) {
  const TensorHandle kernel = RandomNormal(LayoutOf(DType::kFloat32, {2, 3, 5}), 1, 1);
  EXPECT_EQ(Must(ComputeSpectrum(kernel, false)).count, 5);
  EXPECT_EQ(Must(ComputeSpectrum(kernel, true)).count, 2);
}

TEST(Spectrum, HandlesZerosAndRefusesWhatHasNone) {
  const auto of = [](const Shape& shape, double value) {
    return ComputeSpectrum(Constant(LayoutOf(DType::kFloat64, shape), value), false);
  };
  EXPECT_THAT(Must(of({2, 2}, 0)).values, ElementsAre(0, 0));
  EXPECT_NEAR(Must(of({2, 2}, 1e300)).values.front() / 2e300, 1, 1e-9);
  EXPECT_THAT(of({2, 2}, NAN).status(), FailsWith("holds NaN or infinity"));
  EXPECT_THAT(of({4}, 1).status(), FailsWith("not a matrix"));
}

TEST(Spectrum, OfAChangeShowsItsRank) {
  const TempFolder folder;
  ToyTransformer model;
  const fs::path a = model.Write(folder / "a", 1);
  const fs::path b = model.ScaleUnits("head/kernel", 3, 2).Write(folder / "b", 2);
  const nlohmann::json values =
      CkptJson({"spectrum", a, "head/kernel", "--against", b})["singular_values"];
  EXPECT_GT(values[2], 0.1);
  EXPECT_LT(values[3], 1e-6);
}

TEST(KernelTiles, FollowEachFrameworksAxes) {
  std::vector<double> values(size_t{2} * 2 * 3 * 4);
  std::iota(values.begin(), values.end(), 0);
  const KernelTiles keras =
      Must(ReadKernelTiles(FromValues(DType::kFloat32, {2, 2, 3, 4}, values), false));
  EXPECT_TRUE(keras.is_color());
  EXPECT_EQ(keras.At(1, 2, 1, 0), 24 + 8 + 1);
  const KernelTiles torch =
      Must(ReadKernelTiles(FromValues(DType::kFloat32, {4, 3, 2, 2}, values), true));
  EXPECT_EQ(torch.At(1, 2, 1, 0), 12 + 8 + 2);
}

}  // namespace
}  // namespace ckptscope::test
