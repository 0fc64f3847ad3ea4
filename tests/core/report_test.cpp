#include <cmath>

#include "core/compare/history/scalars.h"
#include "tests/support/ckpt.h"
#include "tests/support/files.h"
#include "tests/support/toy_transformer.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;

class LoggedRun : public testing::Test {
 protected:
  std::vector<double> Losses() {
    scalars.Update(std::array{Save{.address = run / "m-10"}});
    std::vector<double> values;
    for (const ScalarSeries::Point& point : scalars.series().at("loss").points())
      values.push_back(point.value);
    return values;
  }

  std::string Report(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"report", "-o", folder / "report.html"});
    const Result result = Ckpt(arguments);
    return result.status == 0 ? ReadBytes(folder / "report.html") : result.err;
  }

  TempFolder folder;
  fs::path run = folder.CopyOf(Fixture("events"));
  fs::path events = run / "events.out.tfevents.1";
  RunScalars scalars;
};

TEST_F(LoggedRun, HasTheScalarsOfBothTensorFlows) {
  EXPECT_THAT(Losses(), ElementsAre(4, 3, 2));
  EXPECT_THAT(scalars.series(), ElementsAre(Key("eval/accuracy"), Key("loss")));
  EXPECT_EQ(scalars.series().at("eval/accuracy").points().back().value, 0.5);
  EXPECT_EQ(scalars.MainTag(), "loss");
}

TEST_F(LoggedRun, WaitsForAHalfWrittenRecordAndReportsADamagedOne) {
  const std::string whole = ReadBytes(events);
  WriteBytes(events, whole.substr(0, whole.size() - 5));
  EXPECT_THAT(Losses(), ElementsAre(4, 3, 9, 9));
  EXPECT_TRUE(scalars.problem().ok());
  WriteBytes(events, whole);
  EXPECT_THAT(Losses(), ElementsAre(4, 3, 2));

  scalars = {};
  FlipBit(events, std::ssize(whole) - 6);
  EXPECT_THAT(Losses(), ElementsAre(4, 3, 9, 9));
  EXPECT_THAT(scalars.problem(), FailsWith("tfevents.1 is damaged at byte"));
}

TEST(ScalarSeries, IsThinnedButKeepsItsPeak) {
  ScalarSeries series;
  for (int64_t step = 0; step < 100'000; ++step) series.Add({step, step == 777 ? 50.0 : 1.0});
  EXPECT_LE(series.points().size(), 4096);
  EXPECT_EQ(std::ranges::max(series.points(), {}, &ScalarSeries::Point::value).step, 777);
  EXPECT_EQ(series.points().back().step, 99'999);
}

TEST_F(LoggedRun, IsReportedWithItsOnsetLossAndFindings) {
  ToyTransformer model;
  model.Write(run / "m-10", 10);
  model.Scale("layer_2/mlp/kernel", 40).Write(run / "m-20", 20);
  EXPECT_THAT(Report({run}),
              AllOf(HasSubstr("The first bad save is m-20"), HasSubstr("<figcaption>loss<"),
                    HasSubstr("times larger than its siblings"),
                    HasSubstr("<title>layer_2/mlp/kernel: 39")));
  EXPECT_THAT(Report({run / "m-10"}),
              AllOf(HasSubstr("No problems were found"), Not(HasSubstr("first bad"))));
  EXPECT_THAT(Report({run / "m-10", "--with", run / "m-20"}),
              HasSubstr("Changed most: layer_2/mlp/kernel (39). 11 of 12 did not change."));
}

TEST_F(LoggedRun, AReportKeepsNamesAsTextAndInputsAsTheyAre) {
  const fs::path odd =
      BundleBuilder().AddFloats("<script>\"&", {2, 2}, {NAN, 1, 2, 3}).Write(folder / "<b>");
  EXPECT_THAT(Report({odd}), AllOf(HasSubstr("&lt;script&gt;&quot;&amp;"),
                                   Not(HasSubstr("<script")), Not(HasSubstr("<b>"))));
  fs::create_hard_link(odd.string() + ".index", folder / "link.html");
  EXPECT_THAT(Ckpt({"report", odd, "-o", folder / "link.html"}).err,
              HasSubstr("one of the inputs"));
  EXPECT_THAT(Ckpt({"report", odd, "-o", folder / "page.txt"}).err, HasSubstr("must end in .html"));
}

}  // namespace
}  // namespace ckptscope::test
