
#include <random>

#include "core/formats/tensorflow/warmstart/short_patterns.h"
#include "core/warmstart/audit.h"
#include "core/warmstart/exports.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/plans.h"

namespace ckptscope::test {
namespace {

using enum Rule::Action;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;

const std::string kKeyedTable = "feature_processing/imei_embedding/embedding_weights";

std::vector<std::string> PatternsFor(std::vector<Rule> rules,
                                     Plan::Carry optimizer = Plan::Carry::kFresh) {
  const Mapping mapping =
      Resolved({.sources = {TrainedSource()}, .rules = std::move(rules), .optimizer = optimizer});
  return ShortPatterns(mapping, mapping.LoadedItems());
}

TEST(ShortPatterns, NameScopesAndExceptions) {
  EXPECT_THAT(PatternsFor({{kAllWeights}, {kUntick, "model/pos_dense"}}),
              ElementsAre("model/(?!pos_dense/)(?!.*/(Adam|Adam_1):0$)"));
  EXPECT_THAT(PatternsFor({{kTick, "model/dense"}}, Plan::Carry::kCarried),
              ElementsAre("beta1_power:0$", "beta2_power:0$", "model/dense/"));
  EXPECT_THAT(PatternsFor({{kTick, "model/embedding"}}),
              ElementsAre(R"(model/embedding(/part_\d+)?:0$)"));
}

TEST(ShortPatterns, SelectAnySetExactly) {
  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed)
  for (const fs::path& source : {TrainedSource(), Fixture("tf1_optimizers"),
                                 Fixture("tf1_partial_slots"), Fixture("tf1_estimator")}) {
    const Mapping mapping = Resolved({.sources = {source}});
    for (int round = 0; round < 60; ++round) {
      std::vector<size_t> items;
      for (size_t i = 0; i < mapping.loads.size(); ++i) {
        if (std::cmp_less_equal(random() % 60, round)) items.push_back(i);
      }
      std::map<std::string, int> matches;
      for (const std::string& expression : ShortPatterns(mapping, items)) {
        const Pattern pattern = Must(Pattern::PythonMatch(expression));
        for (const GraphName& name : mapping.target().graph_names())
          matches[name.name] += Must(pattern.Search(name.name)) ? 1 : 0;
      }
      for (const GraphName& name : mapping.target().graph_names())
        ASSERT_EQ(matches[name.name], std::ranges::count(items, name.item)) << name.name;
    }
  }
}

TEST(ShortPatterns, LeaveTheSlotsOfAChosenPartitionAlone) {
  const Mapping mapping = Resolved(
      Pasted("['model/embedding/part_[01](/Adam)?:0']", TrainedSource(), FreshTarget("parts3")));
  for (const std::string& pattern : ShortPatterns(mapping, mapping.LoadedItems()))
    EXPECT_FALSE(
        Must(Must(Pattern::PythonMatch(pattern)).Search("model/embedding/part_0/Adam_1:0")))
        << pattern;
}

TEST(ShortPatterns, ExcludeAPartThatRecursInEveryBlock) {
  const TempFolder folder;
  BundleBuilder builder;
  for (int block = 0; block < 20; ++block) {
    for (const char* layer : {"/dense/w", "/norm/w"})
      builder.AddFloats("m/b" + std::to_string(block) + layer, {1}, {1});
  }
  const Mapping mapping = Resolved(
      {.sources = {builder.Write(folder / "in")}, .rules = {{kAllWeights}, {kExclude, "norm"}}});
  EXPECT_THAT(ShortPatterns(mapping, mapping.LoadedItems()), ElementsAre("m/(?!(.*/)?norm[:/])"));
}

class WarmExport : public testing::Test {
 protected:
  std::shared_ptr<const Model> Write(Plan plan) {
    plan.form = "checkpoint";
    notes = Must(ExportWarmStart(Resolved(plan), {out, true})).notes;
    return OpenModel(out);
  }

  TempFolder folder;
  fs::path out = folder / "warm/model.ckpt-0";
  std::vector<std::string> notes;
};

TEST_F(WarmExport, RefusesAFormThatCannotAndNamesOneThatCan) {
  Plan plan{.sources = {TrainedSource()},
            .target = FreshTarget("float64"),
            .rules = {{kAllWeights}, {kCast}}};
  EXPECT_THAT(ExportWarmStart(Resolved(plan), {folder / "w.py"}).status(),
              FailsWith("export it as keras or checkpoint"));
  plan.rules = {};
  EXPECT_THAT(ExportWarmStart(Resolved(plan), {folder / "w.py"}).status(),
              FailsWith("nothing is selected"));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST_F(WarmExport, NeverWritesOverAnInput) {
  const fs::path run = folder.CopyOf(TrainedSource().parent_path());
  const Mapping mapping = Resolved({.sources = {run}, .rules = {{kAllWeights}}});
  for (const fs::path& file : PathsIn(run))
    EXPECT_THAT(ExportWarmStart(mapping, {file}).status(), FailsWith("one of the inputs"));
}

TEST_F(WarmExport, NeverWritesCodeOverAnotherCheckpoint) {
  const fs::path other = folder.CopyOf(FreshTarget("same").parent_path());
  const Mapping mapping = Resolved({.sources = {TrainedSource()}, .rules = {{kAllWeights}}});
  for (const fs::path& file : PathsIn(other))
    EXPECT_THAT(ExportWarmStart(mapping, {file}).status(), FailsWith("part of a checkpoint"));
}

TEST_F(WarmExport, KeepsTablesConsistent) {
  for (const auto& [text, cause] : {std::pair("['.*imei.*/part_0$']", "only some partitions"),
                                    {"['.*imei.*/Adam']", "without its table"}}) {
    Plan plan = Pasted(text, Fixture("keyed/stage2"), {}, Api::kSaver);
    plan.form = "checkpoint";
    EXPECT_THAT(ExportWarmStart(Resolved(plan), {out}).status(), FailsWith(cause));
  }
  const Plan earlier_step{.sources = {Fixture("keyed/baseline")},
                          .target = Fixture("keyed/stage2"),
                          .rules = {{kTick, "dnn"}},
                          .global_step = Plan::Carry::kCarried,
                          .form = "checkpoint"};
  EXPECT_THAT(NoticesByKind(earlier_step), Contains(Key("fresh_is_trained")));
  EXPECT_THAT(Must(CheckModel(*Write(earlier_step))), testing::IsEmpty());
  EXPECT_THAT(NoticesByKind({.sources = {Fixture("keyed/broken_slots")},
                             .rules = {{kAllWeights}},
                             .optimizer = Plan::Carry::kCarried}),
              Contains(Key("slot_ids_differ")));
}

TEST(Audit, IsNotSoothedByAScaleNearOneOrAFewKeptRows) {
  EXPECT_GT(Must(AuditWarmStart(Resolved({.sources = {TrainedSource()},
                                          .target = FreshTarget("same"),
                                          .rules = {{kInclude, "bias|gamma"}}}),
                                {}))
                .UnexpectedCount(),
            0);
  const TempFolder folder;
  const Plan plan{
      .sources =
          {BundleBuilder().AddTable("t", {1, 2, 3}, 1, {1, 2, 3}, {0, 0, 0}).Write(folder / "a")},
      .target = BundleBuilder().AddTable("t", {1}, 1, {1}, {0}).Write(folder / "b")};
  EXPECT_EQ(Must(AuditWarmStart(Resolved(plan), {})).entries.at(0).verdict, Verdict::kDifferent);
}

TEST(Audit, KnowsATableByItsUntrainedRows) {
  const TempFolder folder;
  const auto table = [&](const char* name, const std::vector<float>& rows) {
    return BundleBuilder().AddTable("t", {1, 2, 3}, 1, rows, {0, 0, 0}).Write(folder / name);
  };
  const auto entry_for = [source = table("a", {0, 2, 3})](const fs::path& save) {
    return Must(AuditWarmStart(Resolved({.sources = {source}, .target = save}), {})).entries.at(0);
  };
  const AuditEntry trained = entry_for(table("b", {9, 2, -9}));
  EXPECT_EQ(trained.verdict, Verdict::kClose);
  EXPECT_EQ(trained.detail, "3 of 3 ids kept, 0 new, 1 unchanged");
  EXPECT_EQ(entry_for(table("c", {0, 9, -9})).verdict, Verdict::kDifferent);
}

TEST_F(WarmExport, GivesTheTargetItsSlicesAndGraph) {
  const auto written = Write({.sources = {TrainedSource()},
                              .target = FreshTarget("parts3"),
                              .rules = {{kTick, "model/embedding"}}});
  const auto target = Open(FreshTarget("parts3"));
  for (const TensorInfo& tensor : target->tensors()) {
    EXPECT_EQ(written->stored().tensor(IdOf(written->stored(), tensor.key)).slices, tensor.slices);
    EXPECT_EQ(
        ValuesOf(written->stored(), tensor.key),
        ValuesOf(tensor.key == "model/embedding" ? *Open(TrainedSource()) : *target, tensor.key));
  }
  EXPECT_EQ(ReadBytes(out.string() + ".meta"), ReadBytes(FreshTarget("parts3").string() + ".meta"));
}

TEST_F(WarmExport, NeverPassesTrainedValuesOffAsFresh) {
  for (const fs::path& target : {fs::path(), TrainedSource()}) {
    const auto written = Write({.sources = {TrainedSource()},
                                .target = target,
                                .rules = {{kAllWeights}, {kUntick, "model/head"}}});
    EXPECT_FALSE(written->stored().Find("model/head/kernel"));
    EXPECT_THAT(notes, Contains(HasSubstr("model/head/bias and model/head/kernel")));
    EXPECT_THAT(ValuesOf(written->stored(), "model/dense/kernel/Adam_1"), Each("0"));
    EXPECT_THAT(ValuesOf(written->stored(), "beta2_power"), ElementsAre("0.999"));
    EXPECT_THAT(ValuesOf(written->stored(), "global_step"), ElementsAre("0"));
  }
  const Plan onto_copy{.sources = {TrainedSource()},
                       .target = folder.CopyOf(TrainedSource().parent_path()),
                       .rules = {{kTick, "model/head"}},
                       .form = "checkpoint"};
  EXPECT_THAT(NoticesByKind(onto_copy), Contains(Key("fresh_equals_source")));
}

TEST_F(WarmExport, LoadsOnlyThePartitionsThatWereSelected) {
  Plan plan = Pasted("['model/embedding/part_[02]:0']", TrainedSource(), FreshTarget("parts3"));
  const auto written = Write(plan);
  std::vector<std::string> wanted = ValuesOf(*Open(TrainedSource()), "model/embedding");
  std::copy_n(ValuesOf(*Open(FreshTarget("parts3")), "model/embedding").begin() + 20, 16,
              wanted.begin() + 20);
  EXPECT_EQ(ValuesOf(written->stored(), "model/embedding"), wanted);
  plan.target = out;
  const Audit audit = Must(AuditWarmStart(Resolved(plan), {}));
  EXPECT_EQ(std::ranges::find(audit.entries, "model/embedding", &AuditEntry::path)->verdict,
            Verdict::kExact);
}

TEST_F(WarmExport, GivesATableSlotRowsAndShiftsItsVersions) {
  const auto written = Write({.sources = {Fixture("keyed/stage2")}, .rules = {{kAllWeights}}});
  const auto values = [&](const std::string& suffix) {
    return ValuesOf(written->stored(), kKeyedTable + "/part_1" + suffix);
  };
  std::vector<std::string> versions =
      ValuesOf(*Open(Fixture("keyed/stage2")), kKeyedTable + "/part_1-versions");
  // −1 means "unknown", so a known version must pass it by.
  ASSERT_THAT(versions, testing::Contains("599"));
  for (std::string& version : versions) {
    if (version != "-1")
      version = version == "599" ? "-2" : std::to_string(std::stoi(version) - 600);
  }
  EXPECT_EQ(values("-versions"), versions);
  for (const char* suffix : {"-keys", "-versions", "-freqs", "-partition_offset"})
    EXPECT_EQ(values(std::string("/Adam_1") + suffix), values(suffix));
  EXPECT_THAT(values("/Adam-values"), Each("0"));
  EXPECT_THAT(Must(CheckModel(*written)), testing::IsEmpty());
}

TEST_F(WarmExport, DealsATableOutAsDeepRecDoes) {
  const auto reference = Open(Fixture("keyed/stage2_repartitioned"));
  const auto written = Write({.sources = {Fixture("keyed/stage2")},
                              .target = Fixture("keyed/stage2_repartitioned"),
                              .rules = {{kEverything}},
                              .optimizer = Plan::Carry::kCarried,
                              .global_step = Plan::Carry::kCarried});
  ASSERT_EQ(written->stored().tensors().size(), reference->tensors().size());
  for (const TensorInfo& tensor : reference->tensors()) {
    std::vector<std::string> got = ValuesOf(written->stored(), tensor.key);
    std::vector<std::string> wanted = ValuesOf(*reference, tensor.key);
    // Within a bucket, rows may come in any order.
    for (auto* values : {&got, &wanted}) std::ranges::sort(*values);
    EXPECT_TRUE(got == wanted) << tensor.key;
  }
  const Audit audit =
      Must(AuditWarmStart(Resolved({.sources = {Fixture("keyed/stage2")}, .target = out}), {}));
  ASSERT_EQ(audit.entries.size(), Inventory(written).size());
  EXPECT_THAT(audit.entries, Each(testing::Field(&AuditEntry::verdict, Verdict::kExact)));
}

TEST_F(WarmExport, FillsBothCopiesOfAKeras3Export) {
  const auto written = Write({.sources = {Fixture("tf219_lstm_export")}, .rules = {{kEverything}}});
  EXPECT_EQ(written->stored().tensors().size(),
            Open(Fixture("tf219_lstm_export"))->tensors().size());
}

TEST_F(WarmExport, WritesCleanedVocabulariesBesideTheCode) {
  const Rule remap{.action = kVocabulary,
                   .subject = "model/embedding",
                   .old_vocabulary = Fixture("warm_start/vocab/old.txt"),
                   .new_vocabulary = Fixture("warm_start/vocab/new-crlf-bom.txt")};
  Must(ExportWarmStart(Resolved({.sources = {TrainedSource()},
                                 .target = FreshTarget("vocab"),
                                 .rules = {{kAllWeights}, remap}}),
                       {folder / "w.py"}));
  EXPECT_EQ(ReadBytes(folder / "w.new_vocab.txt"), ReadBytes(Fixture("warm_start/vocab/new.txt")));
  EXPECT_THAT(ReadBytes(folder / "w.py"),
              testing::AllOf(HasSubstr("num_oov_buckets=2"), Not(HasSubstr("crlf"))));
}

TEST(Audit, ComparesAnIteratorsStateByItsBytes) {
  const fs::path save = Fixture("tf215_iterator");
  const Audit audit = Must(AuditWarmStart(Resolved({.sources = {save}, .target = save}), {}));
  EXPECT_EQ(audit.Count(Verdict::kExact), std::ssize(audit.entries));
}

TEST(Audit, ClassesEachVariableAndHoldsItToThePlan) {
  const TempFolder folder;
  const auto save = [&](const std::string& name,
                        const std::map<std::string, std::vector<float>>& matrices) {
    BundleBuilder builder;
    for (const auto& [key, values] : matrices) builder.AddFloats(key, {1, 2}, values);
    return builder.Write(folder / name);
  };
  const Plan plan{.sources = {save("a", {{"close", {3, 4}},
                                         {"far", {3, 4}},
                                         {"gone", {1, 1}},
                                         {"leak", {1, 2}},
                                         {"nan", {1, 2}},
                                         {"same", {1, 2}}})},
                  .target = save("b", {{"close", {3, 6}},
                                       {"far", {3, 6.5}},
                                       {"leak", {1, 2}},
                                       {"nan", {1, NAN}},
                                       {"new", {1, 1}},
                                       {"same", {1, 2}}}),
                  .rules = {{kInclude, "close|far|same"}}};
  const Audit audit = Must(AuditWarmStart(Resolved(plan), {}));
  std::vector<std::string> lines;
  lines.reserve(audit.entries.size());
  for (const AuditEntry& entry : audit.entries)
    lines.push_back(entry.path + " " + std::string(VerdictName(entry.verdict)) +
                    (entry.is_unexpected ? "!" : ""));
  EXPECT_THAT(lines, ElementsAre("close close", "far different!", "leak exact!", "nan different",
                                 "new absent", "same exact", "gone absent"));
  EXPECT_EQ(audit.entries[0].relative_l2, 0.4);
  EXPECT_EQ(Must(AuditWarmStart(Resolved(plan), {.close_below = 0.6})).UnexpectedCount(), 1);
}

}  // namespace
}  // namespace ckptscope::test
