#include "core/warmstart/plan/plan_file.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/plans.h"

namespace ckptscope::test {
namespace {

using enum Rule::Action;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Key;
using testing::Pair;

Plan PlanFor(const std::string& target, std::vector<Rule> rules) {
  return {.sources = {TrainedSource()}, .target = FreshTarget(target), .rules = std::move(rules)};
}

TEST(Plan, LaterRulesOverrideEarlierOnes) {
  Plan plan = PlanFor("same", {{kTick, "model/batch_norm"},
                               {kExclude, "beta|gamma"},
                               {kTick, "model/dense"},
                               {kUntick, "model/dense/bias"}});
  EXPECT_THAT(LoadedKeys(Resolved(plan)),
              ElementsAre(Key("model/batch_norm/moving_mean"),
                          Key("model/batch_norm/moving_variance"), Key("model/dense/kernel")));
  plan.optimizer = Plan::Carry::kCarried;
  const auto loaded = LoadedKeys(Resolved(plan));
  EXPECT_THAT(loaded,
              IsSupersetOf({Key("beta1_power"), Key("beta2_power"), Key("model/dense/kernel/Adam"),
                            Key("model/dense/kernel/Adam_1")}));
  EXPECT_EQ(loaded.size(), 7);
}

TEST(Plan, ShowsEveryConflictWithItsRemedy) {
  for (const auto& [target, kind, remedy, loaded] :
       {std::tuple("renamed", "missing", "Accept the rename", 13),
        {"nested", "missing", "Accept the rename", 13},
        {"float64", "dtype", "Cast all", 13},
        {"vocab", "shape", "Leave fresh", 12}}) {
    Plan plan = PlanFor(target, {{kAllWeights}});
    EXPECT_THAT(NoticesByKind(plan), Contains(Key(kind)));
    ApplyRemedy(plan, remedy);
    EXPECT_EQ(Resolved(plan).CheckExportable(), absl::OkStatus()) << target;
    EXPECT_EQ(LoadedKeys(Resolved(plan)).size(), loaded) << target;
  }
  EXPECT_THAT(NoticesByKind(PlanFor("head5", {{kAllWeights}})).at("shape"),
              AllOf(HasSubstr("head/bias"), HasSubstr("head/kernel")));
  EXPECT_EQ(LoadedKeys(Resolved(PlanFor("head5", {{kAllWeights}, {kOnlyFitting}}))).size(), 11);
}

TEST(Plan, PairsSlotsAndCountersAcrossKerasReleases) {
  const Mapping mapping = Resolved({.sources = {Fixture("tf215_legacy_adam")},
                                    .target = Fixture("tf219_keras3_adam"),
                                    .rules = {{kTick, "stem/kernel"}},
                                    .optimizer = Plan::Carry::kCarried});
  const auto is = [](const char* target, const char* source) {
    return Pair(HasSubstr(target), HasSubstr(source));
  };
  EXPECT_THAT(
      LoadedKeys(mapping),
      ElementsAre(is("_iterations", "iter/"), is("_trainable_variables/0", "0/kernel/.ATTR"),
                  is("_variables/2", "optimizer/m/"), is("_variables/3", "optimizer/v/")));
}

TEST(Plan, SuggestsRenamesByLikenessAndOrder) {
  const TempFolder folder;
  const auto save = [&](const std::string& name, const std::vector<std::string>& keys) {
    BundleBuilder builder;
    for (const std::string& key : keys) builder.AddFloats(key, {1}, {1});
    return builder.Write(folder / name);
  };
  Plan plan{.sources = {save("a", {"dense/w", "dense_1/w", "query/v", "value/v"})},
            .target = save("b", {"dense_7/w", "dense_8/w", "my_query/v", "my_value/v"}),
            .rules = {{kAllWeights}}};
  ApplyRemedy(plan, "Accept all 4 renames");
  EXPECT_THAT(LoadedKeys(Resolved(plan)),
              ElementsAre(Pair("dense_7/w", "dense/w"), Pair("dense_8/w", "dense_1/w"),
                          Pair("my_query/v", "query/v"), Pair("my_value/v", "value/v")));
}

TEST(Plan, RefusesWhatTheSourceCannotGive) {
  const TempFolder folder;
  const fs::path source = folder.CopyOf(TrainedSource().parent_path());
  fs::remove(source / "model.ckpt-200.data-00000-of-00001");
  EXPECT_THAT(Resolved({.sources = {source}, .rules = {{kAllWeights}}}).CheckExportable(),
              FailsWith("is missing"));
}

TEST(Vocabulary, ReadsLikeACleanOneHoweverItWasSaved) {
  const TempFolder folder;
  const auto read = [&](const std::string& bytes) {
    WriteBytes(folder / "v.txt", bytes);
    return ReadCleanVocabulary(folder / "v.txt");
  };
  using std::string_literals::operator""s;
  for (const std::string& bytes : {"a\nb"s,
                                   "\xEF\xBB\xBF"
                                   "a\r\nb\r\n\r\n"s,
                                   "a\rb\r"s, "a \nb \n \n"s,
                                   "\xFF\xFE"
                                   "a\0\n\0b\0"s})
    EXPECT_THAT(StringsOf(Must(read(bytes))), ElementsAre("a", "b"));
  EXPECT_THAT(StringsOf(Must(read("a \na\nx\ry\n"))), ElementsAre("a ", "a", "x\ry"));
  EXPECT_THAT(read("a\n\nb\n").status(), FailsWith("v.txt has no token on line 2"));
  EXPECT_THAT(read("a\nb\na\n").status(), FailsWith(R"("a" on lines 1 and 3)"));
  EXPECT_THAT(read("\n").status(), FailsWith("holds no tokens"));
}

TEST(PlanFile, OpensVersion1) {
  const Plan plan = Must(ReadPlan(Fixture("plans/version_1.json")));
  EXPECT_EQ(std::tuple(plan.rules.size(), plan.steps_to_live, plan.form),
            std::tuple(13, 200, "checkpoint"));
  EXPECT_EQ(plan.rules[10].fill, (Fill{Fill::Kind::kRandom, 0.5}));
  const Mapping mapping = Resolved(plan);
  EXPECT_EQ(mapping.CheckExportable(), absl::OkStatus());
  auto loaded = LoadedKeys(mapping);
  EXPECT_EQ(
      std::erase_if(loaded,
                    [](const auto& pair) { return pair.first.find("/Adam") != std::string::npos; }),
      12);
  EXPECT_THAT(
      loaded,
      ElementsAre(Key("beta1_power"), Key("beta2_power"), Key("model/batch_norm/gamma"),
                  Key("model/dense/kernel"), Pair("model/dense_1/kernel", "model/dense/kernel"),
                  Key("model/embedding"), Pair("model/head/kernel", "tower/head/kernel"),
                  Key("model/pos_dense/kernel")));
}

TEST(PlanFile, OpensVersion2AndWritesItOnlyWhenNeeded) {
  Plan plan = Must(ReadPlan(Fixture("plans/version_2.json")));
  EXPECT_EQ(plan.pair_by, PairBy::kKey);
  const auto loaded = LoadedKeys(Resolved(plan));
  ASSERT_EQ(loaded.size(), 4);
  for (const auto& [key, source_key] : loaded) EXPECT_EQ(key, source_key);

  const TempFolder folder;
  ASSERT_EQ(WritePlan(plan, folder / "p.json"), absl::OkStatus());
  EXPECT_EQ(Must(ReadPlan(folder / "p.json")), plan);
  plan.pair_by = PairBy::kAuto;
  ASSERT_EQ(WritePlan(plan, folder / "p.json"), absl::OkStatus());
  EXPECT_THAT(ReadBytes(folder / "p.json"), testing::HasSubstr(R"("warm_start_plan_version": 1)"));
}

TEST(PlanFile, MovesWithItsFolder) {
  const TempFolder folder;
  const Plan released = Must(ReadPlan(Fixture("plans/version_1.json")));
  ASSERT_EQ(WritePlan(released, folder / "copy.json"), absl::OkStatus());
  EXPECT_EQ(Must(ReadPlan(folder / "copy.json")), released);

  fs::create_directories(folder / "a/plans");
  ASSERT_EQ(WritePlan({.sources = {folder / "a/run/model"}}, folder / "a/plans/p.json"),
            absl::OkStatus());
  fs::rename(folder / "a", folder / "b");
  EXPECT_THAT(Must(ReadPlan(folder / "b/plans/p.json")).sources,
              ElementsAre(fs::canonical(folder.path()) / "b/run/model"));
  EXPECT_THAT(WritePlan({.sources = {"caf\xE9"}}, folder / "odd.json"), FailsWith("not UTF-8"));
}

TEST(PlanFile, SaysWhyItCannotBeRead) {
  const TempFolder folder;
  for (
      const auto& [text, cause] :
      {std::pair(R"({"warm_start_plan_version": 3, "more": 1})", "use a newer one"),
       {R"({"api": "saver"})", "not a warm-start plan"},
       {R"({"warm_start_plan_version": 1, "sources": ["a"], "rulez": []})", "rulez"},
       {R"({"warm_start_plan_version": 1, "sources": ["a"], "rules": [{"action": "tick", "source": 1}]})",
        "rule 1 uses a source"},
       {R"({"warm_start_plan_version": 1, "sour)", "cannot be read"}}) {
    WriteBytes(folder / "p.json", text);
    EXPECT_THAT(ReadPlan(folder / "p.json").status(), AllOf(FailsWith("p.json"), FailsWith(cause)));
  }
}

}  // namespace
}  // namespace ckptscope::test
