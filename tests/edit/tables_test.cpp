#include "core/edit/eviction.h"
#include "core/edit/save_revision.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/edits.h"

namespace ckptscope::test {
namespace {

using enum Step::Action;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;

class Tables : public testing::Test {
 protected:
  // The slot has the same ids in another order.
  Tables() {
    builder.AddTable("t", {1000, 1, 2002, 3}, 1, {1, 2, 3, 4}, {90, 89, -1, 100})
        .Add("t-freqs", DType::kInt64, {4}, BytesOf<int64_t>({1, 5, 2, 9}))
        .AddTable("t/Adagrad", {3, 2002, 1, 1000}, 1, {40, 30, 20, 10}, {100, -1, 89, 90})
        .Add("global_step", DType::kInt64, {}, BytesOf<int64_t>({100}));
  }

  Revision After(const Recipe& recipe) const {
    return Edited(builder.Write(folder / "in"), recipe);
  }

  TempFolder folder;
  BundleBuilder builder;
};

TEST_F(Tables, EvictByAgeFromWeightsAndSlotsAlike) {
  const Revision young = After({{kEvictSteps, {}, "10"}});
  for (const std::string stem : {"t", "t/Adagrad"}) {
    EXPECT_EQ(TextOf(young, stem + "-keys"), "1000 2002 3");
    EXPECT_EQ(TextOf(young, stem + "-versions"), "90 100 100");
    EXPECT_THAT(TextOf(young, stem + "-partition_offset"), testing::StartsWith("0 1 1 2 3 3"));
    EXPECT_EQ(TextOf(young, stem + "-keys_filtered"), "");
  }
  EXPECT_EQ(TextOf(young, "t/Adagrad-values"), "10 30 40");
  EXPECT_THAT(young.notes, ElementsAre("t keeps 3 of 4 rows."));
}

TEST_F(Tables, TheOutlookForetellsEachEviction) {
  for (const auto& [action, threshold, ids] : {std::tuple(kEvictL2, 4.5, "2002 3"),
                                               {kEvictFrequency, 5, "1 3"},
                                               {kEvictSteps, 0, "2002 3"}}) {
    const Step step{action, {"t"}, std::to_string(threshold)};
    EXPECT_EQ(TextOf(After({step}), "t-keys"), ids);
    const auto outlook = Must(EvictionOutlook::Of(After({}), step, {}));
    EXPECT_EQ(outlook.KeptAt(threshold).rows, 2);
    EXPECT_EQ(outlook.KeptAt(threshold).bytes * 2, outlook.all().bytes);
    EXPECT_EQ(outlook.KeptAt(outlook.ThresholdEvicting(0)).rows, 4);
    EXPECT_EQ(outlook.KeptAt(outlook.ThresholdEvicting(0.25)).rows, 3);
  }
  EXPECT_THAT(TryEditing(Fixture("keyed/tfra"), {{kEvictSteps, {}, "5"}}).status(),
              FailsWith("has no versions"));
  EXPECT_THAT(TryEditing(Fixture("tf1_ctr_run"), {{kRepairTables}}).status(),
              FailsWith("no keyed table"));
}

TEST_F(Tables, RepartitionByTheirLibrarysRule) {
  const Revision dealt =
      After({{kRepartition, {}, "2"}, {kRepartition, {}, "3"}, {kRename, {"t"}, "u"}});
  EXPECT_EQ(TextOf(dealt, "u/part_0-keys"), "1000 3");
  EXPECT_EQ(TextOf(dealt, "u/part_2/Adagrad-values"), "30");
  EXPECT_THAT(TryEditing(folder / "in", {{kRename, {"t"}, "depart_city"}}).status(),
              FailsWith("partition marker"));

  builder = BundleBuilder();
  builder.Add("e_mht_1of1-keys", DType::kInt64, {3}, BytesOf<int64_t>({-1, 4, 3}))
      .AddFloats("e_mht_1of1-values", {3, 1}, {1, 2, 3});
  EXPECT_EQ(TextOf(After({{kRepartition, {}, "2"}}), "e_mht_2of2-keys"), "-1 3");
  EXPECT_THAT(
      KeysOf(Edited(Fixture("keyed/tfra"), {{kRename, Matching("processing_imei"), "phone"}})),
      IsSupersetOf({"imei_embedding/feature_phone_embedding_mht_1of2-keys",
                    "m/feature_phone_embedding_Adam_m_mht_1of2-keys"}));
}

TEST_F(Tables, RepairKeepsTheLastRowAndStartsMissingSlotRowsAfresh) {
  builder = BundleBuilder();
  builder.AddTable("t", {5, 6, 5, -7, -1000}, 1, {1, 2, 3, 4, 5}, {0, 0, 0, 0, 0})
      .Add("t-keys_filtered", DType::kInt64, {2}, BytesOf<int64_t>({6, 8}))
      .AddTable("t/Adagrad", {9, 5}, 1, {90, 50}, {0, 0});
  const Revision repaired = After({{kRepairTables}});
  EXPECT_EQ(TextOf(repaired, "t-keys") + " / " + TextOf(repaired, "t-values"), "-1000 5 6 / 5 3 2");
  EXPECT_EQ(TextOf(repaired, "t/Adagrad-values"), "0.1 50 0.1");
  EXPECT_EQ(TextOf(repaired, "t/Adagrad-keys_filtered"), "8");
  EXPECT_THAT(repaired.notes, Contains(HasSubstr("2 ids given a fresh row")));
  EXPECT_THAT(KindsFoundIn(*repaired.model), IsEmpty());
  EXPECT_THAT(KindsFoundIn(*Edited(Fixture("keyed/broken_slots"), {{kRepairTables}}).model),
              UnorderedElementsAre("non_finite", "negative_second_moment", "huge_value",
                                   "version_after_global_step"));
}

TEST_F(Tables, VersionsMoveWithTheStepOnlyWhenAsked) {
  EXPECT_EQ(TextOf(After({{kSetStep, {}, "150"}}), "t/Adagrad-versions"), "150 -1 139 140");
  EXPECT_EQ(TextOf(After({{kSetStep, {}, "9"}}), "t-versions"), "-2 -2 -1 9")
      << "none becomes unknown";
  const Revision alone = After({{kSet, {"global_step"}, "150"}});
  EXPECT_TRUE(alone.IsUntouched("t-versions"));
  EXPECT_THAT(alone.notes, ElementsAre(HasSubstr("versions are unchanged")));
}

TEST_F(Tables, ValuesAreEditedAcrossPartitionsAndAveragedById) {
  const Revision set = After(
      {{kRepartition, {}, "2"}, {.action = kSet, .subject = {"t"}, .value = "7", .cells = "2"}});
  EXPECT_EQ(TextOf(set, "t/part_0-values") + " / " + TextOf(set, "t/part_1-values"), "1 3 / 7 4");
  EXPECT_THAT(TryEditing(folder / "in", {{kSet, {"t-versions"}, "0"}}).status(),
              FailsWith("cannot be set"));

  const fs::path earlier = BundleBuilder()
                               .AddTable("t", {3, 77}, 1, {8, 9}, {0, 0})
                               .AddTable("t/Adagrad", {1}, 1, {0}, {0})
                               .Write(folder / "earlier");
  const Revision mean = After({{.action = kAverage, .files = {earlier}}});
  EXPECT_EQ(TextOf(mean, "t-values") + " / " + TextOf(mean, "t/Adagrad-values"),
            "1 2 3 6 / 40 30 10 10");
}

TEST_F(Tables, NeverMergeWithAnotherOrGoByItsStep) {
  const fs::path other = BundleBuilder()
                             .AddTable("t/part_0", {9}, 1, {1}, {0})
                             .Add("global_step", DType::kInt64, {}, BytesOf<int64_t>({5000}))
                             .Write(folder / "other");
  const Step import{.action = kImport, .value = "a", .files = {other}};
  EXPECT_EQ(TextOf(After({import, {kEvictSteps, {"t"}, "10"}}), "t-keys"), "1000 2002 3");
  EXPECT_THAT(TryEditing(folder / "in", {import, {kRename, {"a/t"}, "t"}}).status(),
              FailsWith("\"t\" exists already"));
  EXPECT_THAT(
      TryEditing(folder / "in", {{.action = kImport, .subject = {"t"}, .files = {other}}}).status(),
      FailsWith("\"t\" exists already"));
}

TEST_F(Tables, AColumnThatOnlySomePartitionsHaveIsNotDropped) {
  builder = BundleBuilder();
  builder.AddTable("t/part_0", {0}, 1, {1}, {0})
      .AddTable("t/part_1", {1}, 1, {1}, {0})
      .Add("t/part_0-freqs", DType::kInt64, {1}, BytesOf<int64_t>({4}));
  EXPECT_THAT(TryEditing(builder.Write(folder / "in"), {{kRepairTables}}).status(),
              FailsWith("the freqs of \"t\""));
}

TEST_F(Tables, DamageIsRefusedEvenInRowsThatAreEvicted) {
  const std::string data = builder.Write(folder / "in").string() + ".data-00000-of-00001";
  FlipBit(data, static_cast<int64_t>(ReadBytes(data).find(BytesOf<float>({2, 3, 4}))));
  EXPECT_THAT(
      SaveRevision(Edited(folder / "in", {{kEvictSteps, {}, "10"}}), {folder / "out"}).status(),
      FailsWith("fails its checksum"));
}

}  // namespace
}  // namespace ckptscope::test
