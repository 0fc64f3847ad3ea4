#include <cmath>
#include <numeric>

#include "core/analysis/plots/heat_map.h"
#include "core/analysis/plots/histogram.h"
#include "core/analysis/plots/norms.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;

class PlotData : public testing::Test {
 protected:
  std::shared_ptr<const Checkpoint> Floats(const Shape& shape,
                                           const std::vector<float>& values) const {
    return Open(BundleBuilder().AddFloats("t", shape, values).Write(folder / "m"));
  }

  TempFolder folder;
};

TEST_F(PlotData, HistogramCountsEveryValueOnce) {
  const auto checkpoint = Floats({8}, {0, 0.5, 1, 2.5, 4, NAN, INFINITY, 4});
  const Histogram whole = Must(ComputeHistogram(*checkpoint, {}, {.bins = 4}));
  EXPECT_THAT(whole.counts, ElementsAre(2, 1, 1, 2));
  EXPECT_EQ(whole.off_axis, 2);
  const Histogram zoomed =
      Must(ComputeHistogram(*checkpoint, {}, {.range = Interval{0.25, 1.25}, .bins = 2}));
  EXPECT_THAT(zoomed.counts, ElementsAre(1, 1));
  EXPECT_EQ(zoomed.outside, 4);
}

TEST_F(PlotData, HistogramOfLogMagnitudesLeavesOutZeros) {
  const auto checkpoint = Floats({5}, {1e-30F, -2e-30F, 0, 1e-18F, 1});
  const Histogram got =
      Must(ComputeHistogram(*checkpoint, {}, {.axis = HistogramAxis::kLogMagnitude, .bins = 3}));
  EXPECT_THAT(got.counts, ElementsAre(2, 1, 1));
  EXPECT_NEAR(got.range.low, -30, 1e-6);
  EXPECT_EQ(got.off_axis, 1);
}

TEST_F(PlotData, HistogramGivesIntegersAndConstantsFairBins) {
  const auto integers =
      Open(BundleBuilder().Add("t", DType::kInt8, {4}, "\1\2\2\4").Write(folder / "i"));
  EXPECT_THAT(Must(ComputeHistogram(*integers, {}, {})).counts, ElementsAre(1, 2, 0, 1));
  EXPECT_THAT(Must(ComputeHistogram(*Floats({2}, {0, 0}), {}, {.bins = 3})).counts,
              ElementsAre(0, 2, 0));
}

TEST_F(PlotData, HeatMapHidesNoOutlierInAnyShape) {
  for (const Shape& shape :
       {Shape{700, 301}, Shape{3, 70'234}, Shape{7, 100, 301}, Shape{210'700}}) {
    std::vector<float> values(ElementCount(shape), 1);
    values[12'345] = -1e6;
    values[99'999] = NAN;
    values[100'000] = 1e30F;
    values.back() = INFINITY;
    const MatrixWindow whole = WholeMatrix(shape);
    const HeatMap map = Must(ComputeHeatMap(*Floats(shape, values), {}, whole, 9, 11));
    const auto cell_of = [&](int64_t position) {
      return map.CellAt(map.rows.PartOf(position / whole.columns.length),
                        map.columns.PartOf(position % whole.columns.length));
    };
    EXPECT_EQ(cell_of(12'345), -1e6);
    EXPECT_TRUE(std::isnan(cell_of(99'999).value()));
    EXPECT_EQ(map.cells.back(), HUGE_VAL);
    EXPECT_GE(std::ranges::count(map.cells, 1.0), std::ssize(map.cells) - 4);
  }
}

TEST_F(PlotData, HeatMapShowsLowOutliersOfPositiveData) {
  std::vector<float> values(10'000, 1);
  values[0] = 0;
  values[1] = 1.1F;
  EXPECT_EQ(Must(ComputeHeatMap(*Floats({100, 100}, values), {}, {{0, 100}, {0, 100}}, 5, 5))
                .cells.front(),
            0);
}

TEST_F(PlotData, HeatMapOfASmallWindowIsExactAndShowsGaps) {
  const auto checkpoint = Open(BundleBuilder()
                                   .AddSlice("t", {3, 3}, {{0, 2}, {0, 3}}, {0, 1, 2, 3, 0, -5})
                                   .Write(folder / "m"));
  const HeatMap map = Must(ComputeHeatMap(*checkpoint, {}, {{1, 2}, {1, 2}}, 10, 10));
  EXPECT_TRUE(map.IsExact());
  EXPECT_THAT(map.cells, ElementsAre(0, -5, std::nullopt, std::nullopt));
}

TEST_F(PlotData, NormsSpanTiles) {
  constexpr int64_t kColumns = 90'000;
  std::vector<float> values(3 * kColumns, 0);
  std::fill_n(values.begin(), kColumns, 2);
  values[kColumns + 80'000] = NAN;
  values[kColumns + 70'000] = 1.5;
  const auto checkpoint = Floats({3, kColumns}, values);

  const Norms rows = Must(ComputeNorms(*checkpoint, {}, MatrixAxis::kRows, {0, 3}, 10));
  EXPECT_EQ(rows.groups[0].max, 600);
  EXPECT_EQ(rows.groups[1].non_finite, 1);
  EXPECT_EQ(rows.groups[2].zero, 1);

  const Norms columns = Must(ComputeNorms(*checkpoint, {}, MatrixAxis::kColumns, {0, kColumns}, 9));
  EXPECT_EQ(std::tie(columns.all.min, columns.all.max, columns.all.largest_line),
            std::tuple(2, 2.5, 70'000));
  EXPECT_EQ(columns.groups[8].non_finite, 1);
  EXPECT_EQ(columns.all.finite, kColumns - 1);
}

}  // namespace
}  // namespace ckptscope::test
