#include "core/analysis/statistics/kernels.h"

#include <bit>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <map>
#include <random>

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "core/analysis/statistics/code_counter.h"
#include "core/analysis/statistics/distribution.h"

namespace ckptscope::test {
namespace {

constexpr std::array kLengths = {0,  1,  2,  3,  4,  5,  7,  8,  9,   15,
                                 16, 17, 23, 24, 31, 33, 63, 65, 1021};

Moments PlainMoments(std::span<const double> values, const Frame& frame) {
  Moments moments;
  for (const double x : values) {
    moments.nan += std::isnan(x) ? 1 : 0;
    moments.inf += std::isinf(x) ? 1 : 0;
    moments.zeros += x == 0 ? 1 : 0;
    if (!std::isfinite(x)) continue;
    ++moments.finite;
    moments.min = std::min(moments.min, x);
    moments.max = std::max(moments.max, x);
    const double offset = (x - frame.pivot) * frame.moment_scale;
    moments.sum += offset;
    moments.sum_of_squares += offset * offset;
  }
  return moments;
}

void ExpectSame(const Moments& got, const Moments& want) {
  EXPECT_EQ(std::tie(got.finite, got.nan, got.inf, got.zeros, got.min, got.max),
            std::tie(want.finite, want.nan, want.inf, want.zeros, want.min, want.max));
  EXPECT_NEAR(got.sum, want.sum, 1e-9);
  EXPECT_NEAR(got.sum_of_squares, want.sum_of_squares, 1e-9);
}

std::map<int, int64_t> CountsOf(CodeCounter& counter) {
  std::map<int, int64_t> counts;
  for (const CodeCount& entry : counter.Take()) counts[entry.code] = entry.count;
  return counts;
}

// Runs once for each instruction set that this machine has.
class Kernels : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  std::vector<double> Draw(int count, std::vector<double> specials) {
    std::vector<double> values(count);
    for (double& value : values) {
      value = random_() % 5 == 0 ? specials[random_() % specials.size()]
                                 : std::normal_distribution<float>(1, 2)(random_);
    }
    return values;
  }

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): repeatable on purpose.
};

TEST_P(Kernels, FloatsMatchThePlainLoopAtAnyLengthAndAlignment) {
  for (const int length : kLengths) {
    for (const int misalignment : {0, 1, 2, 4, 12, 31}) {
      SCOPED_TRACE(testing::Message() << length << " values at byte " << misalignment);
      const std::vector<double> values = Draw(length, {0.0, -0.0});
      const std::vector<float> floats(values.begin(), values.end());
      std::vector<std::byte> bytes(misalignment);
      std::ranges::copy(std::as_bytes(std::span(floats)), std::back_inserter(bytes));
      for (const float pivot : {0.0F, 0.5F}) {
        CodeCounter counter;
        ExpectSame(MeasureFiniteFloats(std::span(bytes).subspan(misalignment), pivot, counter),
                   PlainMoments(values, {.pivot = pivot}));
        std::map<int, int64_t> codes;
        for (const float x : floats)
          ++codes[static_cast<int>(std::bit_cast<uint32_t>(x - pivot) >> 16)];
        EXPECT_EQ(CountsOf(counter), codes);
      }
    }
  }
}

TEST_P(Kernels, ANonFiniteFloatAnywhereShowsInTheSum) {
  for (size_t at = 0; at < 37; ++at) {
    std::vector<float> values(37, 1);
    CodeCounter counter;
    values[at] = at % 2 == 0 ? NAN : -INFINITY;
    EXPECT_FALSE(
        std::isfinite(MeasureFiniteFloats(std::as_bytes(std::span(values)), 0, counter).sum))
        << at;
  }
}

TEST_P(Kernels, DoublesMatchThePlainLoop) {
  const Frame frame{.pivot = 0.25, .moment_scale = 0.5, .bin_scale = 0x1p126};
  for (const int length : kLengths) {
    for (const int skipped : {0, 1, 3}) {
      const std::vector<double> drawn = Draw(length + skipped, {0.0, NAN, INFINITY, -INFINITY});
      const auto values = std::span(drawn).subspan(skipped);
      std::vector<float> offsets(length);
      ExpectSame(MeasureDoubles(values, frame, offsets), PlainMoments(values, frame));
      for (int i = 0; i < length; ++i) {
        const double want =
            std::clamp<double>((values[i] - 0.25) * frame.bin_scale, -FLT_MAX, FLT_MAX);
        ASSERT_THAT(offsets[i], testing::NanSensitiveFloatEq(
                                    std::isfinite(values[i]) ? static_cast<float>(want) : NAN));
      }
    }
  }
}

TEST_P(Kernels, SortsValuesThatAreMostlyZero) {
  const auto check = [&]<typename Real>(Real scale) {
    std::vector<Real> values(320, 0);
    for (const double x : Draw(72, {-0.0})) values.push_back(static_cast<Real>(x - 1) * scale);
    std::vector<Real> wanted = values;
    std::ranges::sort(wanted);
    SortNumbers(std::span(values));
    return values == wanted;
  };
  // The sort takes random pivots.
  for (int times = 0; times < 100; ++times)
    ASSERT_TRUE(check(1e-6F) && check(FLT_TRUE_MIN) && check(1e-200));
}

TEST_P(Kernels, SortsAnyNumberOfValuesWithRepeats) {
  for (int length = 0; length < 140; ++length) {
    std::vector<float> values;
    for (const double x : Draw(length, {-0.0, 0.0, 1.5, 1.5, -FLT_MAX, INFINITY}))
      values.push_back(static_cast<float>(x));
    std::vector<float> wanted = values;
    std::ranges::sort(wanted);
    SortNumbers(std::span(values));
    ASSERT_EQ(values, wanted);
  }
}

TEST_P(Kernels, LogarithmsMatchTheStandardLibrary) {
  for (const int length : kLengths) {
    const std::vector<double> values = Draw(length, {0.0, NAN, -INFINITY, DBL_TRUE_MIN, -DBL_MAX});
    std::vector<double> logs = values;
    TakeLogMagnitudes(logs);
    for (int i = 0; i < length; ++i) {
      ASSERT_THAT(logs[i],
                  testing::NanSensitiveDoubleNear(
                      std::isfinite(values[i]) ? std::log10(std::abs(values[i])) : NAN, 1e-12));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Kernels, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& test) { return hwy::TargetName(test.param); });

TEST(CodeCounter, MatchesAMapForEachWidthAndSize) {
  std::vector<std::byte> bytes(4 * 70'001);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>((i * i) >> 5);
  for (const int width : {1, 2, 4}) {
    for (const int count : {0, 1, 6, 4099, 70'000}) {
      const auto elements = std::span(bytes).subspan(1, count * width);
      std::map<int, int64_t> want;
      for (int end = width; end <= count * width; end += width) {
        const auto last = static_cast<int>(elements[end - 1]);
        ++want[width == 1 ? last : (last << 8) | static_cast<int>(elements[end - 2])];
      }
      CodeCounter counter;
      counter.Add(elements, width);
      EXPECT_EQ(CountsOf(counter), want) << count << " of width " << width;
    }
  }
}

TEST(Sketch, CountsEachValueInItsBin) {
  for (const int count : {1, 2, 25, 49}) {
    std::vector<double> values;
    std::vector<Bucket> buckets;
    std::array<float, Sketch::kBins> wanted{};
    for (int i = 0; i < count; ++i) {
      const double value = values.emplace_back(count == 1 ? 12 : 24.0 * i / (count - 1));
      buckets.push_back({value, value, 1});
      ++wanted.at(std::min(static_cast<int>(value), Sketch::kBins - 1));
    }
    EXPECT_EQ(SortedValues(values).MakeSketch().counts, wanted) << count;
    EXPECT_EQ(Distribution(buckets).MakeSketch().counts, wanted) << count;
  }
}

}  // namespace
}  // namespace ckptscope::test
