#include <nlohmann/json.hpp>

#include "tests/support/bundle_builder.h"
#include "tests/support/plans.h"

namespace ckptscope::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using testing::Pair;

Settings Parsed(const std::string& text) {
  return Must(ParseSettings(text, Api::kWarmStart, "in"));
}

std::vector<std::string> PatternsOf(const std::string& text) {
  std::vector<std::string> patterns;
  for (const Settings::PatternText& pattern : Parsed(text).patterns)
    patterns.push_back(pattern.text);
  return patterns;
}

TEST(Prediction, AgreesWithWhatTensorFlowDid) {
  const json cases = json::parse(ReadBytes(Fixture("warm_start/cases.json")));
  ASSERT_EQ(cases.size(), 38);
  for (const json& each : cases) {
    SCOPED_TRACE(each.at("name"));
    const Mapping mapping =
        Resolved(Pasted(each.dump(), TrainedSource(), Fixture("warm_start") / each.at("target")));
    const json& expected = each.at("expect");
    if (expected.contains("error")) {
      EXPECT_EQ(mapping.pasted.value().errors.at(0).kind, expected.at("error").get<std::string>());
      EXPECT_FALSE(mapping.CheckExportable().ok());
    } else {
      EXPECT_EQ(json(LoadedKeys(mapping)), expected.at("loaded"));
      EXPECT_EQ(mapping.CheckExportable(), absl::OkStatus());
    }
  }
}

TEST(Settings, ReadWhatPeoplePaste) {
  for (const char* text :
       {R"(['a\d', "b"])", R"(vars_to_warm_start = [r'a\d', "b",]  # mine)",
        R"(["a\\d", "\u0062"])", "```python\nx = 'b'\npatterns = [\n  'a' '\\\\d',\n  x\n]\n```",
        "a\\d\n\nb\n", R"([“a\d”, ‘b’])",
        "import tensorflow as tf\nfrom os import path\ntf.train.warm_start(p, [r'a\\d', 'b'])",
        R"({"api": "warm_start", "vars_to_warm_start": ["a\\d", "b"]})",
        R"(ws = tf.estimator.WarmStartSettings(os.path.join(d, "x") + "y", ['a\d', 'b']))"}) {
    EXPECT_THAT(PatternsOf(text), ElementsAre(R"(a\d)", "b")) << text;
    EXPECT_EQ(Parsed(text).spelling, Settings::Spelling::kList) << text;
  }
  for (const char* bare : {"[a-z]+/", "model(_1)?/", "(?!.*head)", R"(^((?!Adam).)*$)"}) {
    EXPECT_THAT(PatternsOf(bare), ElementsAre(bare));
    EXPECT_EQ(Parsed(bare).spelling, Settings::Spelling::kString);
  }
  EXPECT_THAT(Parsed("{'old/': 'new/'}").assignment_map, ElementsAre(Pair("old/", "new/")));
  EXPECT_EQ(Parsed("tf.train.init_from_checkpoint(path, {'/': '/'})").api,
            Api::kInitFromCheckpoint);
  const VocabInfo info =
      Parsed("v = tf.train.VocabInfo('n', 5, 1, old_vocab='o')\nwarm_start(p, None, {'e': v})")
          .vocabularies.at("e");
  EXPECT_EQ(std::tuple(info.new_vocab, info.new_vocab_size, info.num_oov_buckets, info.old_vocab),
            std::tuple("in/n", 5, 1, "in/o"));
}

TEST(Settings, SayWhereTheyAreWrong) {
  for (const auto& [text, position, cause] :
       std::initializer_list<std::tuple<std::string, size_t, const char*>>{
           {"['a', 'b", 6, "string is never closed"},
           {"['a'\n 7]", 6, "line 2: expected a comma"},
           {"('a', 'b')", 0, "refuses a tuple"},
           {"x = 'a', 'b'", 9, "are a tuple"},
           {"x = [name]", 5, "as a string"},
           {"x = ['a'] if y else ['b']", 10, "\"if\" cannot be followed"},
           {"x = ['a']\nx.append('b')\nwarm_start(p, x)", 10, "\"append\" cannot be followed"},
           {"warm_start(p, 'a')\nwarm_start(p, 'b')", 19, "second call"},
           {R"({"vars_to_warmstart": ["a"]})", 22, "is not a setting"},
           {"x = " + std::string(9999, '['), 37, "too deeply"},
           {R"(["\\d", "\x61(b"])", 13, "parenthesis is never closed"},
           {".*(?<!Adam|Adam_1)", 2, "fixed length"}}) {
    const absl::Status status = Resolved(Pasted(text, TrainedSource())).CheckExportable();
    EXPECT_THAT(status, FailsWith(cause));
    EXPECT_EQ(ErrorPositionOf(status), position) << cause;
  }
}

TEST(Prediction, NamesTheNearestScopeAndStopsARunaway) {
  EXPECT_THAT(NoticesByKind(Pasted("['pos_dense']", TrainedSource())),
              Contains(Pair("matches_nothing", HasSubstr(R"("model/pos_dense/")"))));
  EXPECT_THAT(NoticesByKind(Pasted("global_step", TrainedSource())),
              Contains(Pair("matches_nothing", HasSubstr("only trainable"))));
  EXPECT_THAT(Resolved(Pasted("(.*.*)*(.*)*x$", TrainedSource())).CheckExportable(),
              FailsWith("too much work"));
}

TEST(Prediction, TakesAnAlternationOfThousands) {
  std::string pattern = "model/head/bias";
  for (int i = 0; i < 6000; ++i) pattern += "|some/other/layer_" + std::to_string(i);
  EXPECT_THAT(LoadedKeys(Resolved(Pasted(pattern, TrainedSource()))),
              ElementsAre(Key("model/head/bias")));
}

TEST(Prediction, SaysWhenItGuesses) {
  const TempFolder folder;
  const fs::path bare = folder.CopyOf(TrainedSource().parent_path());
  fs::remove(bare / "model.ckpt-200.meta");
  for (const char* text : {".*", R"(['model/embedding/part_\d/Adam:0'])", "{'/': '/'}"}) {
    EXPECT_EQ(LoadedKeys(Resolved(Pasted(text, bare))),
              LoadedKeys(Resolved(Pasted(text, TrainedSource()))));
    EXPECT_THAT(NoticesByKind(Pasted(text, bare)), Contains(Key("guess")));
  }
  EXPECT_THAT(NoticesByKind(Pasted(".*", TrainedSource())), Not(Contains(Key("guess"))));
}

TEST(Prediction, WarnsOfWhatTensorFlowDoesInSilence) {
  EXPECT_THAT(NoticesByKind(Pasted("{'model/head/': 'tower/dense/'}", TrainedSource(),
                                   FreshTarget("renamed"))),
              Contains(Key("takes_source_shape")));
  EXPECT_THAT(NoticesByKind(Pasted("{'/': '/'}", TrainedSource())),
              Contains(Key("skips_partitioned_slots")));
  const std::string with_mark =
      "warm_start(p, None, {'model/embedding': VocabInfo('vocab/new-crlf-bom.txt', 14, 2, "
      "'vocab/old.txt')})";
  EXPECT_THAT(NoticesByKind(Pasted(with_mark, TrainedSource(), FreshTarget("vocab"))),
              Contains(Key("vocabulary_bytes")));
}

TEST(Prediction, KnowsThatOnePartitionCanTakeAWholeVariable) {
  const TempFolder folder;
  const fs::path source = BundleBuilder()
                              .AddFloats("model/embedding", {5, 4}, std::vector<float>(20))
                              .Write(folder / "m");
  const Prediction prediction =
      Resolved(Pasted("['model/embedding/part_0:0']", source, FreshTarget("parts3")))
          .pasted.value();
  EXPECT_THAT(prediction.errors, testing::IsEmpty());
  EXPECT_THAT(prediction.warnings, Contains(testing::Field(&Problem::kind, "partition_takes_all")));
}

TEST(Settings, KeepTheirFaultsUnderLaterEntriesAndTicks) {
  EXPECT_THAT(Resolved(Pasted("{'gone': 'model/embedding', 'model/embedding': 'model/embedding'}",
                              TrainedSource()))
                  .CheckExportable(),
              FailsWith("gone"));
  Plan plan =
      Pasted("warm_start(p, None, {'model/embedding': VocabInfo('no.txt', 13, 0, 'no.txt')})",
             TrainedSource());
  plan.rules.push_back({Rule::Action::kTick, "model"});
  EXPECT_THAT(Resolved(plan).CheckExportable(), FailsWith("no.txt"));
}

constexpr const char* kStory = "vars_to_warm_start = ['^((?!Adam)(?!pos_dense).)*$']";

TEST(Notices, GiveTheSizeOfAdamsFirstUpdates) {
  // As measured in TensorFlow.
  EXPECT_NEAR(UncorrectedUpdate(100, 1), 0.98, 0.005);
  EXPECT_NEAR(UncorrectedUpdate(1000, 12), 5.24, 0.005);
  EXPECT_NEAR(UncorrectedUpdate(1e6, 12), 6.57, 0.005);
  EXPECT_THAT(NoticesByKind(Pasted(kStory, TrainedSource())).at("counters_without_slots"),
              AllOf(HasSubstr("first update is 1.3 times"), HasSubstr("up to 6.6")));
  EXPECT_THAT(NoticesByKind(Pasted("['model/']", TrainedSource())),
              Contains(Key("slots_without_counters")));
}

TEST(Notices, GoWithTheirRemedies) {
  Plan plan = Pasted(kStory, Fixture("keyed/baseline"));
  for (const auto& [kind, remedy] : {std::pair("tables_not_selected", "I restore with a Saver"),
                                     {"counters_without_slots", "Start the optimizer fresh"},
                                     {"restores_global_step", "Reset the step"},
                                     {"table_without_slots", "Write fresh slot rows"}}) {
    EXPECT_THAT(NoticesByKind(plan), Contains(Key(kind)));
    ApplyRemedy(plan, remedy);
    EXPECT_THAT(NoticesByKind(plan), Not(Contains(Key(kind))));
  }
  EXPECT_EQ(LoadedKeys(Resolved(plan)).size(), 8);
}

TEST(Notices, SpeakOfDeepRecOnlyIfOneOfTheTablesIsItsOwn) {
  const TempFolder folder;
  BundleBuilder builder;
  for (const std::string stem : {"a_mht_1of1", "a_Adam_m_mht_1of1"}) {
    builder.Add(stem + "-keys", DType::kInt64, {1}, BytesOf<int64_t>({7}))
        .AddFloats(stem + "-values", {1, 1}, {1});
  }
  const auto notice = [&](const char* name) {
    return NoticesByKind({.sources = {builder.Write(folder / name)}, .rules = {{}}})
        .at("table_without_slots");
  };
  EXPECT_THAT(notice("addons"), Not(HasSubstr("DeepRec")));
  builder.AddTable("z", {7}, 1, {1}, {0}).AddTable("z/Adam", {7}, 1, {1}, {0});
  EXPECT_THAT(notice("mixed"), AllOf(HasSubstr("2 keyed tables"), HasSubstr("DeepRec's slots")));
}

TEST(Notices, TellWhatEvictionWillDo) {
  const TempFolder folder;
  BundleBuilder builder;
  builder.AddTable("t", {1, 2, 3, 4}, 1, {1, 2, 3, 4}, {100, 799, 800, 0});
  builder.Add("global_step", DType::kInt64, {}, BytesOf<int64_t>({1000}));
  Plan plan{.sources = {builder.Write(folder / "in")}, .rules = {{}}, .steps_to_live = 200};
  EXPECT_THAT(NoticesByKind(plan), ElementsAre(Pair("versions_beyond_step", HasSubstr("75"))));
  ApplyRemedy(plan, "Shift the versions");
  EXPECT_THAT(NoticesByKind(plan), ElementsAre(Pair("table_about_to_expire", HasSubstr("75"))));
  plan.steps_to_live = 900;
  EXPECT_THAT(NoticesByKind(plan), testing::IsEmpty());
  plan.sources = {Fixture("keyed/baseline")};
  EXPECT_THAT(NoticesByKind(plan), Contains(Key("table_without_versions")));
}

}  // namespace
}  // namespace ckptscope::test
