#include "core/findings/findings.h"

#include <cmath>
#include <map>

#include "tests/support/bundle_builder.h"
#include "tests/support/files.h"

namespace ckptscope::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

std::vector<std::string> FindingsAt(const fs::path& path) {
  std::vector<std::string> found;
  for (const Finding& finding : Must(CheckModel(*OpenModel(path)))) {
    EXPECT_NE(finding.advice, "");
    found.push_back(finding.kind + (finding.tensor ? " " + finding.subject : "") +
                    (finding.first_cell ? FormatShape(*finding.first_cell) : ""));
  }
  return found;
}

TEST(Findings, SoundCheckpointsHaveNone) {
  for (const char* name : {"words/baseline", "words/keyed", "words/saved_model", "words/target"})
    EXPECT_THAT(FindingsAt(Fixture(name)), IsEmpty()) << name;
  for (const char* sample : {"convnet", "recommender/run_a", "recommender/run_b", "new_task"})
    EXPECT_THAT(FindingsAt(SamplePath(sample)), IsEmpty()) << sample;
  for (const char* name : {"keyed/tfra", "tf1_hash_tables", "tf1_partial_slots", "tf215_iterator"})
    EXPECT_THAT(FindingsAt(Fixture(name)), IsEmpty()) << name;
}

TEST(Findings, ValuesLeadToTheirFirstBadCell) {
  const TempFolder folder;
  BundleBuilder builder;
  builder.AddFloats("w", {2, 2}, {1, 2, NAN, 2e30F})
      .AddFloats("w/Adam", {2, 2}, {-1, 0, 0, 0})
      .AddFloats("w/Adam_1", {2, 2}, {1, -1, 0, 0});
  builder.AddFloats("dead", {2, 2}, {0, 0, 0, 0})
      .AddFloats("flat", {2, 2}, {3, 3, 3, 3})
      .AddFloats("attention/bias", {2, 2}, {0, 0, 0, 0});
  EXPECT_THAT(FindingsAt(builder.Write(folder / "m")),
              ElementsAre("non_finite w[1, 0]", "negative_second_moment w/Adam_1[0, 1]",
                          "zero_weight dead", "constant_weight flat", "huge_value w[1, 1]",
                          "weights_without_slots attention/bias"));
}

TEST(Findings, CountersMustAgreeWithTheSlots) {
  const TempFolder folder;
  const auto with = [&](float power, float moment) {
    BundleBuilder builder;
    builder.AddFloats("w", {1}, {1})
        .AddFloats("w/Adam", {1}, {moment})
        .AddFloats("w/Adam_1", {1}, {moment});
    return FindingsAt(builder.AddFloats("beta1_power", {}, {power}).Write(folder / "m"));
  };
  EXPECT_THAT(with(0.9F, 0), IsEmpty());
  EXPECT_THAT(with(0.001F, 1), IsEmpty());
  EXPECT_THAT(with(0.001F, 0), ElementsAre("counters_disagree_with_slots beta1_power"));
  EXPECT_THAT(with(0.9F, 1), ElementsAre("counters_disagree_with_slots beta1_power"));
}

TEST(Findings, FaultsPlantedInATableAreFoundById) {
  std::map<std::string, std::vector<std::string>> ids;
  for (const Finding& finding : Must(CheckModel(*OpenModel(Fixture("keyed/broken_slots"))))) {
    std::ranges::copy(finding.ids, std::back_inserter(ids[finding.kind]));
  }
  EXPECT_THAT(ids["non_finite"], ElementsAre("1695167199300665149"));
  EXPECT_THAT(ids["huge_value"], ElementsAre("108674032"));
  EXPECT_THAT(ids["negative_second_moment"], ElementsAre("6291472224214494996"));
  EXPECT_THAT(ids["duplicate_key"], ElementsAre("2964582910021640100"));
  EXPECT_THAT(ids["unsavable_negative_key"], ElementsAre("-1589181941612710197"));
  EXPECT_THAT(ids["version_after_global_step"], ElementsAre("862506563604692"));
  EXPECT_THAT(ids["slot_row_without_weights"],
              UnorderedElementsAre("1000000000063959", "1000000000288729", "1000000000792478",
                                   "1000000000937940"));
  EXPECT_EQ(ids["weights_without_slot_row"].size(), 7 + 5);
  EXPECT_EQ(ids.size(), 8);
}

TEST(Findings, DataFromAnotherSaveIsSuspectedFirst) {
  const TempFolder folder;
  const fs::path run = folder.CopyOf(Fixture("words/baseline"));
  FlipBit(run / "model.ckpt-300.data-00000-of-00001", 0);
  EXPECT_THAT(FindingsAt(run / "model.ckpt-300"), ElementsAre("checksum beta1_power"));
  fs::rename(run / "model.ckpt-100.data-00000-of-00001",
             run / "model.ckpt-400.data-00000-of-00001");
  EXPECT_EQ(FindingsAt(run).front(), "mismatched_files");
  EXPECT_THAT(FindingsAt(run / "model.ckpt-100"), ElementsAre("missing_shard"));
}

TEST(Findings, RowsKeptElsewhereAreMentioned) {
  const TempFolder folder;
  const fs::path run = folder.CopyOf(Fixture("words/keyed"));
  fs::create_directory(run / "model.ckpt-300-encoder_embedding-emb_files");
  BundleBuilder()
      .AddFloats("x", {}, {1})
      .Write(run / ".incremental_checkpoint/incremental_model.ckpt-200");
  EXPECT_THAT(FindingsAt(run), ElementsAre("rows_outside_bundle"));
  EXPECT_THAT(
      FindingsAt(run / "model.ckpt-3"),
      testing::AllOf(Contains("newer_incremental"), testing::Not(Contains("rows_outside_bundle"))));
}

}  // namespace
}  // namespace ckptscope::test
