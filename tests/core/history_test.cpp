#include "core/analysis/scan.h"
#include "core/compare/history/history_summary.h"
#include "core/formats/tensorflow/files/saves.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;

History CaughtUp(History history, const fs::path& member) {
  const std::vector<Save> saves =
      Must(SavesOfRun(TensorFlowSave(member, {member.native() + ".index"})));
  while (!IsUpToDate(history, saves)) history = Must(Advance(history, saves));
  return history;
}

TEST(History, NamesTheFirstBadSaveAndLayer) {
  const History history = CaughtUp({}, Fixture("tf1_ctr_diverged/model.ckpt-50"));
  EXPECT_EQ(VerdictOf(history).headline,
            "The first bad save is model.ckpt-150: pos_dense/kernel diverged first");
  EXPECT_THAT(history.snapshots[2]->non_finite_keys,
              ElementsAre("pos_dense/kernel", "pos_dense/kernel/Adam", "pos_dense/kernel/Adam_1"));
  EXPECT_EQ(FiguresOf(*history.snapshots[3], "embedding").relative_update, std::nullopt);
  EXPECT_EQ(VerdictOf(CaughtUp({}, Fixture("tf1_ctr_run/model.ckpt-50"))).headline,
            "No NaN, infinity or sudden growth in 4 saves");
}

TEST(History, ClaimsNothingAboutTheGrowthOfOneSave) {
  const TempFolder folder;
  const History history =
      CaughtUp({}, BundleBuilder().AddFloats("w", {1}, {1}).Write(folder / "m-1"));
  EXPECT_EQ(VerdictOf(history).headline, "No NaN or infinity in 1 save");
  EXPECT_EQ(VerdictOf(history).details, "It takes two saves to see growth or updates.");
}

TEST(History, NamesAWeightThatLeapsAndStaysFinite) {
  const TempFolder folder;
  for (int step = 1; const float size : {1.0F, 2.0F, 4e12F, 1e18F})
    BundleBuilder().AddFloats("w", {1}, {size}).Write(folder / ("m-" + std::to_string(step++)));
  EXPECT_EQ(VerdictOf(CaughtUp({}, folder / "m-1")).headline,
            "No NaN or infinity in 4 saves, but w grew 2e+12 times in m-3");
}

TEST(History, SaysThatTheLearningRateLeapt) {
  const TempFolder folder;
  BundleBuilder()
      .AddFloats("learning_rate", {}, {0.5})
      .AddFloats("w", {1}, {1})
      .Write(folder / "m-1");
  BundleBuilder()
      .AddFloats("learning_rate", {}, {64})
      .AddFloats("w", {1}, {NAN})
      .Write(folder / "m-2");
  EXPECT_EQ(VerdictOf(CaughtUp({}, folder / "m-1")).details,
            "The last healthy save is m-1. The learning rate then rose from 0.5 to 64.");
}

TEST(History, VerifiesTheIdsOfATable) {
  const TempFolder folder;
  const fs::path save = BundleBuilder().AddTable("t", {1}, 1, {1}, {0}).Write(folder / "m-1");
  FlipBit(save.string() + ".data-00000-of-00001", 2);
  EXPECT_THAT(MessageOf(CaughtUp({}, save).snapshots.at(0)->problem), testing::HasSubstr("t-keys"));
}

TEST(History, FindsANanBesideADamagedTensor) {
  const TempFolder folder;
  const fs::path save = BundleBuilder()
                            .AddFloats("a", {1}, {1})
                            .AddFloats("b", {1}, {NAN})
                            .AddFloats("c", {1}, {2})
                            .Write(folder / "m-1");
  FlipBit(save.string() + ".data-00000-of-00001", 2);
  const History history = CaughtUp({}, save);
  EXPECT_EQ(VerdictOf(history).headline,
            "The first bad save is m-1: b diverged first; 1 save cannot be read");
  EXPECT_EQ(FiguresOf(*history.snapshots[0], "c").norm, std::nullopt);
}

TEST(Lockstep, GivesWhatSeparateReadsGiveAndLeavesOutOnlyADamagedSave) {
  const TempFolder folder;
  std::vector<TensorHandle> series;
  // Longer than a segment. The third starts so far from its other values that it needs two passes.
  std::vector<float> values((kSegmentBytes / 4) + 1001);
  for (int step = 0; step < 5; ++step) {
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = step == 2 && i < 5000 ? 1e6F : static_cast<float>((i * (step + 3)) % 1013);
    values.back() = step == 1 ? NAN : 0;
    const fs::path save = BundleBuilder()
                              .AddFloats("w", {std::ssize(values)}, values)
                              .Write(folder / ("m-" + std::to_string(step)));
    if (step == 3) FlipBit(save.string() + ".data-00000-of-00001", kSegmentBytes + 2);
    series.push_back({Must(Model::OpenPath(save))->shared_stored(), TensorAt(0)});
  }
  const std::vector<SeriesStep> steps =
      Must(ReadInLockstep(series, /*first_is_known=*/true, 2, {}));
  for (const size_t i : {1, 2, 4}) {
    const Statistics alone = Must(ComputeStatistics(*series[i].checkpoint, series[i].id));
    const auto figures = [](const Statistics& of) {
      const Figures& all = of.figures.value();
      return std::tuple(of.count, of.nan, of.zeros, all.mean, all.std, all.p1, all.p50,
                        all.sketch.counts);
    };
    EXPECT_EQ(figures(steps[i].statistics.value()), figures(alone)) << i;
  }
  for (const size_t i : {1, 2}) {
    const Difference alone = Must(CompareTensors(series[i - 1], series[i], {}));
    EXPECT_DOUBLE_EQ(steps[i].difference.value().NormOfChange(), alone.NormOfChange()) << i;
    EXPECT_EQ(steps[i].difference.value().compared, alone.compared) << i;
  }
  EXPECT_FALSE(steps[0].statistics || steps[3].statistics);
  EXPECT_FALSE(steps[0].difference || steps[3].difference || steps[4].difference);
}

TEST(History, GivesTheSameUpdatesForAnySizeOfGroup) {
  const TempFolder folder;
  // A repeat, a damaged save and a change of shape each break a series.
  const std::vector<std::vector<float>> saves = {{1}, {2}, {2}, {9}, {3}, {3, 4}, {6, 8}};
  for (int step = 0; const std::vector<float>& values : saves)
    BundleBuilder()
        .AddFloats("w", {std::ssize(values)}, values)
        .Write(folder / ("m-" + std::to_string(step++)));
  FlipBit(folder / "m-3.data-00000-of-00001", 2);
  const std::vector<Save> run =
      Must(SavesOfRun(TensorFlowSave(folder / "m-0", {folder / "m-0.index"})));
  for (const size_t group : {1, 2, 3, 32}) {
    const History history = Must(Advance({}, run, {}, {std::chrono::hours(1), group}));
    std::vector<std::optional<double>> updates;
    updates.reserve(run.size());
    for (const SnapshotPtr& snapshot : history.snapshots)
      updates.push_back(FiguresOf(*snapshot, "w").relative_update);
    EXPECT_THAT(updates, ElementsAre(std::nullopt, 1, 0, std::nullopt, 0.5, std::nullopt, 1))
        << group;
  }
}

class LiveRun : public testing::Test {
 protected:
  void Write(int step, float moving) const {
    BundleBuilder()
        .AddFloats("frozen/w", {1000}, std::vector<float>(1000, 1))
        .AddFloats("head/w", {1}, {moving})
        .Write(folder / ("m-" + std::to_string(step)));
  }
  std::vector<std::optional<double>> Updates() {
    history = CaughtUp(history, folder / "m-0");
    std::vector<std::optional<double>> updates;
    updates.reserve(history.snapshots.size());
    for (const SnapshotPtr& snapshot : history.snapshots)
      updates.push_back(FiguresOf(*snapshot, "head").relative_update);
    return updates;
  }

  TempFolder folder;
  History history;
};

TEST_F(LiveRun, ScansOnlyWhatChanged) {
  Write(1, 2);
  Write(2, 3);
  EXPECT_THAT(Updates(), ElementsAre(std::nullopt, 0.5));
  const SnapshotPtr second = history.snapshots[1];
  EXPECT_EQ(second->scanned_bytes, 4);
  Write(10, 6);
  fs::remove(folder / "m-1.index");
  EXPECT_THAT(Updates(), ElementsAre(0.5, 1));
  EXPECT_EQ(history.snapshots[0], second);
}

TEST_F(LiveRun, NeverMixesAHalfWrittenOrOverwrittenSave) {
  Write(1, 2);
  Write(2, 3);
  Write(3, 6);
  const fs::path data = folder / "m-2.data-00000-of-00001";
  const std::string whole = ReadBytes(data);
  WriteBytes(data, whole.substr(0, 4002));
  EXPECT_THAT(Updates(), ElementsAre(std::nullopt, std::nullopt, 2));
  EXPECT_THAT(history.snapshots[1]->problem, FailsWith("cut short"));

  // New data beside the old index, as between a writer's two steps.
  WriteBytes(data, whole.substr(0, 4000) + BytesOf<float>({4}));
  EXPECT_THAT(Updates(), ElementsAre(std::nullopt, std::nullopt, 2));
  EXPECT_THAT(history.snapshots[1]->problem, FailsWith("checksum"));
  Write(2, 4);
  fs::last_write_time(data, fs::last_write_time(data) + std::chrono::seconds(1));
  EXPECT_THAT(Updates(), ElementsAre(std::nullopt, 1, 0.5));
}

}  // namespace
}  // namespace ckptscope::test
