#include "core/compare/history_summary.h"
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

TEST(History, NamesAWeightThatLeapsAndStaysFinite) {
  const TempFolder folder;
  for (int step = 1; const float size : {1.0F, 2.0F, 4e12F, 1e18F})
    BundleBuilder().AddFloats("w", {1}, {size}).Write(folder / ("m-" + std::to_string(step++)));
  EXPECT_EQ(VerdictOf(CaughtUp({}, folder / "m-1")).headline,
            "No NaN or infinity in 4 saves, but w grew 2e+12 times in m-3");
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
