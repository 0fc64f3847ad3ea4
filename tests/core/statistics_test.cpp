#include "core/analysis/statistics/statistics.h"

#include <cfloat>
#include <cmath>
#include <random>
#include <thread>

#include "core/base/parallel.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

struct Case {
  const char* name;
  DType dtype;
  double (*make)(int position, double normal);

  friend std::ostream& operator<<(std::ostream& out, const Case& of) { return out << of.name; }
};

// Values as the dtype holds them, and the checkpoint that holds those.
std::shared_ptr<const Checkpoint> Store(DType dtype, std::vector<double>& values,
                                        const fs::path& prefix) {
  std::string bytes = BytesOf(values);
  if (dtype == DType::kFloat32) bytes = BytesOf(std::vector<float>(values.begin(), values.end()));
  if (dtype == DType::kInt32) bytes = BytesOf(std::vector<int32_t>(values.begin(), values.end()));
  if (dtype == DType::kInt16) bytes = BytesOf(std::vector<int16_t>(values.begin(), values.end()));
  ToDoubles(dtype, std::as_bytes(std::span(bytes)), values);
  return Open(BundleBuilder().Add("t", dtype, {std::ssize(values)}, bytes).Write(prefix));
}

std::vector<double> Generate(const Case& of, int count) {
  std::mt19937 random(count);
  std::normal_distribution<double> normal;
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = of.make(i, normal(random));
  return values;
}

void ExpectMomentsOf(const std::vector<double>& sorted, const Figures& got) {
  long double sum = 0;
  long double squares = 0;
  for (const long double x : sorted) sum += x - sorted.front();
  const long double mean = sorted.front() + (sum / sorted.size());
  for (const long double x : sorted) squares += (x - mean) * (x - mean);
  const auto std = static_cast<double>(std::sqrt(squares / sorted.size()));
  EXPECT_EQ(got.min, sorted.front());
  EXPECT_EQ(got.max, sorted.back());
  EXPECT_NEAR(got.mean, static_cast<double>(mean), (1e-9 * std) + (1e-13 * std::abs(got.mean)));
  EXPECT_NEAR(got.std, std, 1e-7 * std);
}

void ExpectQuantilesOf(const std::vector<double>& sorted, const Figures& got) {
  const auto at = [&](double level, size_t after) {
    return sorted[static_cast<size_t>(level * static_cast<double>(sorted.size() - 1)) + after];
  };
  for (const auto& [level, value] : {std::pair(0.01, got.p1),
                                     {0.25, got.p25},
                                     {0.5, got.p50},
                                     {0.75, got.p75},
                                     {0.99, got.p99}}) {
    const double slack = got.has_exact_quantiles ? 0 : 0.01 * (at(0.99, 1) - at(0.01, 0));
    EXPECT_GE(value, at(level, 0) - slack) << level;
    EXPECT_LE(value, at(level, 1) + slack) << level;
  }
}

class AwkwardData : public testing::TestWithParam<Case> {};

TEST_P(AwkwardData, MatchesAPlainReference) {
  const TempFolder folder;
  for (const int count : {300, 4096, 4097, 70'001}) {
    SCOPED_TRACE(count);
    std::vector<double> values = Generate(GetParam(), count);
    const Statistics got =
        Must(ComputeStatistics(*Store(GetParam().dtype, values, folder / "m"), {}));
    EXPECT_EQ(got.count, count);
    EXPECT_EQ(got.zeros, std::ranges::count(values, 0));
    EXPECT_EQ(got.nan, std::erase_if(values, [](double x) { return std::isnan(x); }));
    EXPECT_EQ(got.inf, std::erase_if(values, [](double x) { return std::isinf(x); }));
    std::ranges::sort(values);
    ExpectMomentsOf(values, got.figures.value());
    ExpectQuantilesOf(values, got.figures.value());
  }
}

// The statistics take their first guess from runs of 32 at eight even places.
bool IsSampled(int position) { return position % (70'001 / 8) < 32; }

constexpr auto kCases = std::to_array<Case>({
    {"Weights", DType::kFloat32, [](int, double n) { return 0.02 * n; }},
    {"FarFromZero", DType::kFloat32, [](int, double n) { return 1000 + (0.01 * n); }},
    {"MisleadingSample", DType::kFloat32,
     [](int i, double n) { return IsSampled(i) ? 0 : 1 + (0.002 * n); }},
    {"MostlyZero", DType::kFloat32,
     [](int i, double n) { return IsSampled(i) ? 5 + (0.01 * n) : 0; }},
    {"Outliers", DType::kFloat32, [](int i, double n) { return i % 2999 == 7 ? 3e38 : n; }},
    {"NonFinite", DType::kFloat32,
     [](int i, double n) { return i % 1500 < 2 ? -HUGE_VAL * (i % 2) : n; }},
    {"SecondMoments", DType::kFloat32,
     [](int i, double n) { return i % 3 == 0 ? std::pow(10, (5 * n) - 20) : 0; }},
    {"Denormals", DType::kFloat32, [](int, double n) { return 1e-42 * n; }},
    {"Constant", DType::kFloat32, [](int, double) { return 0.1; }},
    {"NarrowDoubles", DType::kFloat64, [](int, double n) { return 1 + (1e-11 * n); }},
    {"HugeDoubles", DType::kFloat64, [](int, double n) { return 1e300 * n; }},
    {"TinyDoubles", DType::kFloat64, [](int, double n) { return 1e-300 * n; }},
    {"OneHugeDouble", DType::kFloat64, [](int i, double n) { return i == 99 ? 1e300 : n; }},
    {"Steps", DType::kInt32, [](int, double n) { return 2e9 + (3 * n); }},
    {"Codes", DType::kInt16, [](int, double n) { return 900 * n; }},
});
INSTANTIATE_TEST_SUITE_P(Statistics, AwkwardData, testing::ValuesIn(kCases),
                         testing::PrintToStringParamName());

TEST(Statistics, InterpolatesAsNumPyDoes) {
  const TempFolder folder;
  const Figures got =
      *Must(ComputeStatistics(
                *Open(BundleBuilder().AddFloats("t", {4}, {12, 0, 3, 4}).Write(folder / "m")), {}))
           .figures;
  EXPECT_DOUBLE_EQ(got.p50, 3.5);
  EXPECT_DOUBLE_EQ(got.p99, 11.76);
  EXPECT_DOUBLE_EQ(got.l2, 13);
}

TEST(Statistics, AMedianOfZeroHasNoSign) {
  const TempFolder folder;
  const auto checkpoint =
      Open(BundleBuilder().AddFloats("t", {3}, {-1, -0.0F, 1}).Write(folder / "m"));
  EXPECT_FALSE(std::signbit(Must(ComputeStatistics(*checkpoint, {})).figures->p50));
}

TEST(Statistics, KeepsWideIntegersExact) {
  const TempFolder folder;
  for (const int64_t count : {3, 5000}) {
    std::vector<int64_t> ids(count, INT64_MAX - 2);
    ids[1] = INT64_MAX - 1;
    const auto checkpoint =
        Open(BundleBuilder().Add("t", DType::kInt64, {count}, BytesOf(ids)).Write(folder / "m"));
    const Statistics got = Must(ComputeStatistics(*checkpoint, {}));
    EXPECT_EQ(got.FormatMin(DType::kInt64, Precision::kExact), "9223372036854775805");
    EXPECT_EQ(got.FormatMax(DType::kInt64, Precision::kExact), "9223372036854775806");
  }
}

TEST(Statistics, SpansSegmentsWhateverTheThreadCount) {
  const TempFolder folder;
  std::vector<double> values = Generate(kCases[0], 2'200'003);
  const auto checkpoint = Store(DType::kFloat64, values, folder / "m");
  const auto run = [&](int threads) {
    SetThreadCount(threads);
    Progress progress;
    const Figures got = *Must(ComputeStatistics(*checkpoint, {}, {.progress = &progress})).figures;
    SetThreadCount(0);
    EXPECT_EQ(progress.done(), 8 * values.size()) << "ordinary weights take one pass";
    return std::tuple(got.mean, got.std, got.p1, got.max);
  };
  EXPECT_EQ(run(1), run(5));
  EXPECT_EQ(std::get<3>(run(2)), std::ranges::max(values));
  FlipBit(folder / "m.data-00000-of-00001", 9'000'000);
  EXPECT_EQ(FaultOf(ComputeStatistics(*Open(folder / "m"), {}).status()), Fault::kChecksum);
}

TEST(Statistics, StopsWhenCancelled) {
  const TempFolder folder;
  const auto checkpoint =
      Open(BundleBuilder().AddSparse("t", DType::kFloat32, {int64_t{1} << 36}).Write(folder / "m"));
  std::stop_source stop;
  Progress progress;
  const std::jthread canceller([&] {
    while (progress.done() == 0) std::this_thread::yield();
    stop.request_stop();
  });
  EXPECT_TRUE(absl::IsCancelled(
      ComputeStatistics(*checkpoint, {}, {stop.get_token(), &progress}).status()));
  EXPECT_GT(progress.done(), 0);
  EXPECT_LT(progress.done(), checkpoint->tensor({}).bytes);
}

TEST(Statistics, KeepsSmallQuantilesPreciseIfTheStartIsUnlikeTheRest) {
  std::vector<float> values(100'000, 1e-6F);
  std::fill_n(values.begin(), 10'000, 0.5F);
  const TempFolder folder;
  const auto model =
      Must(Model::OpenPath(BundleBuilder().AddFloats("v", {100'000}, values).Write(folder / "m")));
  EXPECT_NEAR(Must(ComputeStatistics(model->stored(), TensorAt(0))).figures.value().p50, 1e-6,
              1e-8);
}

}  // namespace
}  // namespace ckptscope::test
