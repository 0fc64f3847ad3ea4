// The steps on name-based checkpoints of dense tensors.

#include <cmath>

#include "core/analysis/statistics/statistics.h"
#include "core/edit/cast_report.h"
#include "core/edit/fixes.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/edits.h"

namespace ckptscope::test {
namespace {

using enum Step::Action;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

class Steps : public testing::Test {
 protected:
  Steps() {
    builder.AddFloats("net/w", {3, 2}, {1, 2, 3, 4, 5, 6})
        .AddFloats("net/w/Adam", {3, 2}, {-1, -2, -3, -4, -5, -6})
        .AddFloats("net/w/ExponentialMovingAverage", {3, 2}, {11, 12, 13, 14, 15, 16})
        .AddFloats("net_1/b", {2}, {7, 8})
        .AddFloats("beta1_power", {}, {0.5})
        .Add("global_step", DType::kInt64, {}, BytesOf<int64_t>({40}));
  }

  Revision After(const Recipe& recipe) const {
    return Edited(builder.Write(folder / "in"), recipe);
  }
  absl::Status Refusal(const Step& step) const {
    return TryEditing(builder.Write(folder / "in"), {step}).status();
  }
  fs::path FileWith(const std::string& name, const std::string& bytes) const {
    WriteBytes(folder / name, bytes);
    return folder / name;
  }

  TempFolder folder;
  BundleBuilder builder;
};

TEST_F(Steps, StripOrResetTheOptimizerButNotTheAverages) {
  EXPECT_THAT(KeysOf(After({{kStripOptimizer}})),
              ElementsAre("global_step", "net/w", "net/w/ExponentialMovingAverage", "net_1/b"));
  EXPECT_THAT(TryEditing(folder / "in", {{kStripOptimizer}, {kStripOptimizer}}).status(),
              FailsWith("no optimizer state"));
  const Revision reset = After({{kResetOptimizer}});
  EXPECT_EQ(TextOf(reset, "net/w/Adam"), "0 0 0 0 0 0");
  EXPECT_EQ(TextOf(reset, "beta1_power"), "0.9");
  EXPECT_THAT(reset.notes, ElementsAre(HasSubstr("assumed for the initial values of beta1_power")));
  EXPECT_TRUE(reset.IsUntouched("global_step") &&
              reset.IsUntouched("net/w/ExponentialMovingAverage"));
  EXPECT_EQ(TextOf(After({{kUseAverages}}), "net/w"), "11 12 13 14 15 16");
}

TEST_F(Steps, DropAndKeepTakeSlotsAlong) {
  EXPECT_THAT(KeysOf(After({{kDrop, Matching("w$")}})),
              ElementsAre("beta1_power", "global_step", "net_1/b"));
  EXPECT_THAT(KeysOf(After({{kDrop, {"net/w/m"}}})),
              AllOf(Contains("net/w"), Not(Contains("net/w/Adam"))));
  EXPECT_THAT(KeysOf(After({{kKeep, {"net"}}})),
              ElementsAre("net/w", "net/w/Adam", "net/w/ExponentialMovingAverage"));
  EXPECT_THAT(Refusal({kDrop, {"ne"}}), FailsWith("no variable or scope is called \"ne\""));
  EXPECT_THAT(Refusal({kDrop, Matching(".")}), FailsWith("no variable would be left"));
}

TEST_F(Steps, RenameByWholePartsOrByPattern) {
  EXPECT_THAT(KeysOf(After({{kRename, {"net"}, "a/b"}})),
              IsSupersetOf({"a/b/w", "a/b/w/Adam", "net_1/b"}));
  EXPECT_THAT(KeysOf(After({{kRename, Matching("^(net)/w$"), "\\1/kernel"}})),
              IsSupersetOf({"net/kernel", "net/kernel/Adam"}));
  EXPECT_THAT(KeysOf(After({{kRename, {"net"}, "net/net"}})),
              IsSupersetOf({"net/net/w", "net/net/w/Adam"}));
  EXPECT_THAT(Refusal({kRename, {"net/w"}, "net_1/b"}), FailsWith("\"net_1/b\" exists already"));
  EXPECT_THAT(Refusal({kRename, {"global_step"}, ""}), FailsWith("cannot be a key"));
  EXPECT_THAT(Refusal({kRename, {"nothing"}, "x"}), FailsWith("no variable or scope"));
}

TEST_F(Steps, SlotsInAnOptimizersScopeAndInPiecesFollowTheirWeight) {
  const fs::path run = Fixture("tf1_partial_slots");
  const Revision renamed =
      Edited(run, {{kRename, {"head"}, "top"}, {kRename, {"embedding"}, "words"}});
  EXPECT_THAT(KeysOf(renamed),
              IsSupersetOf({"top/kernel", "dnn/top/kernel/Adam_1", "words", "words/t_2/Adam"}));
  const Revision grown = Edited(run, {{kResize, {"embedding"}, "300"}});
  EXPECT_THAT(grown.tensors.at("embedding/t_2/Adam").info().slices,
              ElementsAre(Box{{200, 100}, {0, 6}}));
  EXPECT_EQ(ValuesOf(grown.model->stored(), "embedding/t_1/Adam").at(199 * 6),
            ValuesOf(*Open(run), "embedding/t_2/Adam").at(199 * 6));
  EXPECT_THAT(TryEditing(run, {{kPartition, {"embedding"}, "2"}}).status(),
              FailsWith("strip the optimizer first"));
}

TEST_F(Steps, SetOnlyWhatFitsExactly) {
  const Revision set =
      After({{.action = kSet, .subject = {"net/w"}, .value = "0.5", .cells = "1:, 0"}});
  EXPECT_EQ(TextOf(set, "net/w"), "1 2 0.5 4 0.5 6");
  EXPECT_TRUE(set.IsUntouched("net/w/Adam"));
  EXPECT_EQ(TextOf(After({{kSet, {"global_step"}, "9007199254740993"}}), "global_step"),
            "9007199254740993");
  EXPECT_EQ(TextOf(After({{kSet, {"global_step"}, "1e6"}}), "global_step"), "1000000");
  for (const char* value : {"1.5", "9223372036854775808", "nan"})
    EXPECT_THAT(Refusal({kSet, {"global_step"}, value}), FailsWith("does not fit int64"));
  for (const char* value : {"1e39", "1e-60", "1e999"})
    EXPECT_THAT(Refusal({kSet, {"net/w"}, value}), FailsWith("does not fit float32"));
  EXPECT_THAT(Refusal({kSet, {"net/w"}, "0,5"}), FailsWith("not a number"));
  EXPECT_THAT(Refusal({.action = kSet, .subject = {"net/w"}, .value = "1", .cells = "5:9"}),
              FailsWith("no stored element"));
}

TEST_F(Steps, InitialiseFromASeededDistribution) {
  builder.AddFloats("big/kernel", {200, 100}, std::vector<float>(20000))
      .AddFloats("big/gamma", {2}, {5, 5});
  const auto figures = [&](const char* fill) {
    const Revision drawn = After({{.action = kInit, .subject = {"big/kernel"}, .fill = fill}});
    return Must(ComputeStatistics(drawn.model->stored(), IdOf(drawn.model->stored(), "big/kernel")))
        .figures.value();
  };
  EXPECT_NEAR(figures("normal:0.5").std, 0.5, 0.01);
  EXPECT_NEAR(figures("truncated_normal:0.5").max, 1, 0.01);
  EXPECT_NEAR(figures("uniform:3").min, -3, 0.01);
  EXPECT_NEAR(figures("glorot_uniform").max, std::sqrt(6.0 / 300), 0.001);
  EXPECT_NEAR(figures("he_normal").std, std::sqrt(2.0 / 200), 0.002);

  const auto all = [&](uint32_t seed) {
    return After({{.action = kInit, .fill = "auto", .seed = seed}});
  };
  EXPECT_EQ(TextOf(all(1), "net/w"), TextOf(all(1), "net/w/ExponentialMovingAverage"));
  EXPECT_NE(TextOf(all(1), "net/w"), TextOf(all(2), "net/w"));
  EXPECT_EQ(TextOf(all(1), "net/w/Adam"), "0 0 0 0 0 0");
  EXPECT_EQ(TextOf(all(1), "big/gamma") + TextOf(all(1), "global_step"), "1 140");
  EXPECT_THAT(Refusal({.action = kInit, .fill = "normal"}), FailsWith("is not a fill"));
}

TEST_F(Steps, AFindingOffersTheStepThatMendsIt) {
  EXPECT_THAT(Refusal({kReplaceNonFinite, {}, "0"}), FailsWith("no NaN or infinity"));
  builder.AddFloats("bad", {3}, {NAN, -0.0, -INFINITY});
  const auto model = OpenModel(builder.Write(folder / "in"));
  const Revision mended = After({FixFor(*model, Must(CheckModel(*model)).front()).value()});
  EXPECT_EQ(TextOf(mended, "bad"), "0 -0 0");
  EXPECT_THAT(KindsFoundIn(*mended.model), Not(Contains("non_finite")));
  EXPECT_TRUE(After({{kReplaceNonFinite, {}, "0"}}).IsUntouched("net/w"));
}

TEST_F(Steps, LoadArraysAsNumPySavesThem) {
  const auto load = [&](const std::string& bytes) {
    return TryEditing(
        builder.Write(folder / "in"),
        {{.action = kLoad, .subject = {"net/w"}, .files = {FileWith("a.npy", bytes)}}});
  };
  const std::string doubles = BytesOf<double>({6, 5, 4, 3, 2, 1});
  EXPECT_EQ(TextOf(Must(load(NpyBytes("'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), ",
                                      doubles))),
                   "net/w"),
            "6 5 4 3 2 1");
  EXPECT_EQ(
      TextOf(
          Must(load(NpyBytes("'descr': '<f8', 'fortran_order': True, 'shape': (3L, 2L)", doubles))),
          "net/w"),
      "6 3 5 2 4 1");
  EXPECT_EQ(TextOf(Must(load(NpyBytes("'shape': (3, 2), 'descr': '>i2', 'fortran_order': False",
                                      BytesOf<int16_t>({256, 512, 0, 0, 0, 1})))),
                   "net/w"),
            "1 2 0 0 0 256");
  EXPECT_THAT(load(NpyBytes("'descr': '<f8', 'shape': (2, 3)", doubles)).status(),
              FailsWith("a.npy holds float64 [2, 3]"));
  EXPECT_THAT(load(NpyBytes("'descr': '<f8', 'shape': (3, 2)", "short")).status(),
              FailsWith("ends early"));
  EXPECT_THAT(load(NpyBytes("'descr': '|O', 'shape': (3, 2)", "")).status(),
              FailsWith("not plain numbers"));
  EXPECT_THAT(load(NpyBytes("'descr': '<f8', 'shape': (-1,)", "")).status(),
              FailsWith("damaged header"));
  EXPECT_THAT(
      load(NpyBytes("'descr': '<f8', 'shape': (3, 2)", BytesOf(std::vector(6, 1e300)))).status(),
      FailsWith("does not fit float32"));
  EXPECT_THAT(load("PK\x03\x04 and more").status(), FailsWith("is an archive"));
}

TEST_F(Steps, ACastTellsItsOverflowsAndLargestError) {
  builder.AddFloats("wide", {4}, {70000, 2049, 1e-10F, INFINITY});
  const Step cast{kCast, Matching("^(wide|net/w)$"), "float16"};
  const std::vector<CastLoss> losses = Must(ReportCast(After({}), cast, {}));
  ASSERT_EQ(losses.size(), 4);
  EXPECT_EQ(std::tuple(losses[0].name, losses[0].overflows, losses[0].underflows,
                       losses[0].largest_error),
            std::tuple("wide", 1, 1, 1));
  EXPECT_THAT(CheckNoOverflow(losses, cast), FailsWith("1 value would overflow float16, in wide"));
  EXPECT_EQ(After({cast}).tensors.at("net/w/Adam").info().dtype, DType::kFloat16);
  EXPECT_THAT(Refusal({kCast, {"global_step"}, "float16"}), FailsWith("no floating-point values"));
  EXPECT_THAT(Refusal({kCast, {"net"}, "int8"}), FailsWith("not a floating-point dtype"));
}

TEST_F(Steps, ResizeAnyAxisWithItsSlots) {
  const Revision wider =
      After({{.action = kResize, .subject = {"net/w"}, .value = "3", .axis = -1, .fill = "mean"}});
  EXPECT_EQ(TextOf(wider, "net/w"), "1 2 1.5 3 4 3.5 5 6 5.5");
  EXPECT_EQ(TextOf(wider, "net/w/Adam"), "-1 -2 0 -3 -4 0 -5 -6 0");
  EXPECT_EQ(TextOf(wider, "net/w/ExponentialMovingAverage"), "11 12 1.5 13 14 3.5 15 16 5.5");
  EXPECT_EQ(TextOf(After({{kResize, {"net/w"}, "1"}}), "net/w/Adam"), "-1 -2");
  EXPECT_THAT(Refusal({.action = kResize, .subject = {"net/w"}, .value = "1", .axis = 2}),
              FailsWith("no axis 2"));
  EXPECT_THAT(Refusal({kResize, {"net/w"}, "9000000000000000000"}), FailsWith("too large"));

  const Revision factored =
      Edited(Fixture("tf1_optimizers"),
             {{.action = kResize, .subject = {"tower_h/kernel"}, .value = "7", .axis = 1}});
  EXPECT_TRUE(factored.IsUntouched("tower_h/kernel/Adafactor"));
  EXPECT_EQ(factored.tensors.at("tower_h/kernel/Adafactor_1").info().shape, Shape{7});
}

TEST_F(Steps, RemapRowsAndKeepThoseBeyondTheVocabulary) {
  Step remap{.action = kRemap,
             .subject = {"net/w"},
             .fill = "9",
             .files = {FileWith("old", "a\r\nb\r\n"), FileWith("new", "b\nc\na\n\n")}};
  EXPECT_EQ(TextOf(After({remap}), "net/w"), "3 4 9 9 1 2 5 6");
  EXPECT_EQ(TextOf(After({remap}), "net/w/Adam"), "-3 -4 0 0 -1 -2 -5 -6");
  remap.files[0] = FileWith("long", "a\nb\nc\nd\n");
  EXPECT_THAT(Refusal(remap), FailsWith("long has 4 tokens"));
}

TEST_F(Steps, SplitAndJoinUndoEachOther) {
  for (const bool interleaved : {false, true}) {
    const Step split{
        .action = kSplit, .subject = {"net/w"}, .value = "2", .interleaved = interleaved};
    EXPECT_EQ(TextOf(After({split}), "net/w_0/Adam"), interleaved ? "-1 -2 -5 -6" : "-1 -2 -3 -4");
    const Revision joined =
        After({split, {.action = kJoin, .subject = {"net/w"}, .interleaved = interleaved}});
    ASSERT_EQ(KeysOf(joined), KeysOf(After({})));
    for (const std::string& key : KeysOf(joined))
      EXPECT_EQ(TextOf(joined, key), TextOf(After({}), key));
  }
  for (int piece = 0; piece < 12; ++piece)
    builder.AddFloats("t_" + std::to_string(piece), {1}, {static_cast<float>(piece)});
  EXPECT_EQ(TextOf(After({{kJoin, {"t"}}}), "t"), "0 1 2 3 4 5 6 7 8 9 10 11");
  EXPECT_THAT(TryEditing(folder / "in", {{kDrop, {"t_4"}}, {kJoin, {"t"}}}).status(),
              FailsWith("\"t_4\" is missing"));
}

TEST_F(Steps, PartitionEvenlyAndKeepThatThroughAResize) {
  const Step partition{kPartition, {"net/w"}, "2"};
  EXPECT_THAT(After({partition}).tensors.at("net/w/Adam").info().slices,
              ElementsAre(Box{{0, 2}, {0, 2}}, Box{{2, 1}, {0, 2}}));
  EXPECT_THAT(After({partition, {kResize, {"net/w"}, "5"}}).tensors.at("net/w").info().slices,
              ElementsAre(Box{{0, 3}, {0, 2}}, Box{{3, 2}, {0, 2}}));
  EXPECT_THAT(Refusal({kPartition, {"net/w"}, "4"}), FailsWith("only 3 items"));
}

TEST_F(Steps, ImportUnderAPrefixAndRefuseAClash) {
  const fs::path other = builder.Write(folder / "other");
  const Revision both =
      After({{.action = kImport, .subject = Matching("w$"), .value = "teacher", .files = {other}}});
  EXPECT_EQ(TextOf(both, "teacher/net/w/Adam"), "-1 -2 -3 -4 -5 -6");
  EXPECT_THAT(KeysOf(both), Not(Contains("teacher/net_1/b")));
  EXPECT_THAT(both.inputs.read(), Contains(folder / "other.index"));
  EXPECT_THAT(Refusal({.action = kImport, .files = {other}}), FailsWith("exists already"));
}

TEST_F(Steps, AverageInDoubleAndTakeTheRestFromTheLast) {
  const auto save = [&](const char* name, float w, float scalar) {
    return BundleBuilder()
        .AddFloats("w", {2}, {w, 3e38F})
        .AddFloats("lr", {}, {scalar})
        .Write(folder / name);
  };
  Step average{
      .action = kAverage, .files = {save("a", NAN, 1), save("b", 2, 2)}, .weights = {0, 3, 1}};
  const Revision mean = Edited(save("c", 6, 3), {average});
  EXPECT_EQ(TextOf(mean, "w") + " " + TextOf(mean, "lr"), "3 3e+38 3");
  average.weights.clear();
  EXPECT_EQ(TextOf(Edited(folder / "c", {average}), "w"), "NaN 3e+38");
  EXPECT_THAT(Refusal(average), FailsWith("a has no \"net/w\""));
  average.weights = {1, 1};
  EXPECT_THAT(Refusal(average), FailsWith("averaging needs 3 weights"));
}

TEST_F(Steps, AMeanThatDoesNotFitIsRefused) {
  const fs::path wide = BundleBuilder().AddFloats("w", {1}, {1e6}).Write(folder / "wide");
  const fs::path narrow = BundleBuilder()
                              .Add("w", DType::kFloat16, {1}, BytesOf<uint16_t>({0}))
                              .Write(folder / "narrow");
  const Revision mean = Edited(narrow, {{.action = kAverage, .files = {wide}}});
  EXPECT_THAT(ComputeStatistics(mean.model->stored(), TensorAt(0)).status(),
              FailsWith("does not fit float16"));
}

TEST_F(Steps, ComeToAnEndBeforeTheStackDoes) {
  const Step set{.action = kSet, .subject = {"net_1/b"}, .value = "1", .cells = "0"};
  const Revision longest = After(Recipe(2000, set));
  EXPECT_EQ(TextOf(longest, "net_1/b"), "1 8");
  EXPECT_THAT(Apply(longest, set).status(), FailsWith("at most 2,000 steps"));
}

TEST_F(Steps, SayWhatTheyChanged) {
  const Revision before = After({});
  Revision after = before;
  for (const Step& step :
       Recipe{{kDrop, {"net"}}, {kRename, {"net_1"}, "x"}, {kCast, {"beta1_power"}, "float64"}})
    after = Must(Apply(after, step));
  std::vector<std::string> lines;
  for (const TensorChange& change : ChangesBetween(before, after))
    lines.push_back(change.key() + ": " + change.Summary(*before.model));
  EXPECT_THAT(lines, ElementsAre("beta1_power: float32 [] → float64 []", "net/w: dropped",
                                 "net/w/Adam: dropped", "net/w/ExponentialMovingAverage: dropped",
                                 "net_1/b: → x/b"));
}

}  // namespace
}  // namespace ckptscope::test
