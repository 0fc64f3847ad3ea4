#include <gmock/gmock.h>

#include "core/warmstart/block_links.h"
#include "core/warmstart/plan/plan_file.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/ckpt.h"
#include "tests/support/files.h"
#include "tests/support/json_output.h"
#include "tests/support/plans.h"
#include "tests/support/safetensors_builder.h"

namespace ckptscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class AcrossFrameworks : public testing::Test {
 protected:
  fs::path Zeroed(const fs::path& model) const {
    const fs::path blank = folder / ("blank" + model.extension().string());
    Run({"edit", model, "-o", blank, "--init", ".=7"});
    return blank;
  }

  fs::path Exported(const fs::path& source, const fs::path& target,
                    std::vector<std::string> options) const {
    const fs::path out = folder / ("warm" + target.extension().string());
    options.insert(options.begin(), {"warm-start", "export", "--source", source, "--target", target,
                                     "--as", "checkpoint", "-o", out, "--force"});
    Run(options);
    return out;
  }

  static void Run(const std::vector<std::string>& arguments) {
    if (const Result result = Ckpt(arguments); result.status != 0)
      throw std::runtime_error(result.err);
  }

  TempFolder folder;
  // They compute the same outputs.
  fs::path keras = Fixture("twins/model.keras");
  fs::path torch = Fixture("twins/model.pt");
};

TEST_F(AcrossFrameworks, EveryKindOfLayerConvertsInBothDirections) {
  EXPECT_EQ(Ckpt({"diff", torch,
                  Exported(keras, Zeroed(torch), {"--auto", "--after-flatten", "head.weight=4"})})
                .status,
            0);
  EXPECT_EQ(Ckpt({"diff", keras,
                  Exported(torch, Zeroed(keras), {"--auto", "--after-flatten", "head/kernel=4"})})
                .status,
            0);
  const nlohmann::json audit = CkptJson(
      {"warm-start", "audit", "--source", keras, "--target", torch, "--auto"})["variables"];
  for (const auto& [key, status] : FieldByKey(audit, "status"))
    EXPECT_EQ(status, key == "head.weight" ? "different" : "exact") << key;
}

TEST_F(AcrossFrameworks, LayersWithOtherNamesPairByOrderAsAGuess) {
  const fs::path renamed = folder / "renamed.pt";
  Run({"edit", torch, "-o", renamed, "--rename", "attention=a", "--rename", "gru=b", "--rename",
       "lstm=c"});
  Plan plan{.sources = {keras},
            .target = renamed,
            .rules = {{Rule::Action::kAllWeights}, {Rule::Action::kAutoMatch}}};
  EXPECT_THAT(NoticesByKind(plan).at("guessed_pairs"), HasSubstr("16 variables"));
  ApplyRemedy(plan, "Accept the guesses");
  EXPECT_FALSE(NoticesByKind(plan).contains("guessed_pairs"));
  const auto filled = Open(Exported(keras, Zeroed(renamed), {"--auto"}));
  for (const char* key : {"a.in_proj_weight", "b.weight_hh_l0_reverse", "c.bias_ih_l0"})
    EXPECT_EQ(ValuesOf(*filled, key), ValuesOf(*Open(renamed), key));
}

TEST_F(AcrossFrameworks, ManyConflictsOfferAutoMatch) {
  Plan plan{.sources = {keras}, .target = torch, .rules = {{Rule::Action::kAllWeights}}};
  EXPECT_THAT(NoticesByKind(plan).at("conflicts"), HasSubstr("try Auto-match"));
  ApplyRemedy(plan, "Auto-match");
  EXPECT_FALSE(NoticesByKind(plan).contains("conflicts"));
}

TEST_F(AcrossFrameworks, AutoMatchFollowsARenamedScopeUnlessItHasATwinOrIsAHead) {
  const auto write = [&](const char* name, std::initializer_list<std::string> scopes) {
    BundleBuilder builder;
    builder.AddFloats(std::string(name) + "/kernel", {1, 2}, {1, 2});
    for (const std::string& scope : scopes) {
      for (const char* layer : {"/first", "/second", "/third"})
        builder.AddFloats(scope + layer + "/kernel", {1, 2}, {1, 2});
    }
    return builder.Write(folder / name);
  };
  fs::path target = write("head", {"backbone"});
  const auto notices = [&](const fs::path& source) {
    return NoticesByKind({.sources = {source},
                          .target = target,
                          .rules = {{Rule::Action::kAllWeights}, {Rule::Action::kAutoMatch}}});
  };
  EXPECT_THAT(notices(write("one", {"encoder"})).at("auto_matched"),
              HasSubstr("3 variables whose names end in the same words and whose shapes fit, such "
                        "as backbone/first/kernel from encoder/first/kernel"));
  EXPECT_FALSE(notices(write("two", {"student", "teacher"})).contains("auto_matched"));
  target = write("new", {"body", "sentiment"});
  EXPECT_THAT(notices(write("old", {"body", "topic"})).at("guessed_pairs"),
              HasSubstr("4 variables"));
}

TEST_F(AcrossFrameworks, ADenseLayerAfterAConvolutionDrawsAWarningUntilItIsReordered) {
  for (const auto& [source, target] : {std::pair(keras, torch), {torch, keras}}) {
    Plan plan{.sources = {source},
              .target = target,
              .rules = {{Rule::Action::kAllWeights}, {Rule::Action::kAutoMatch}}};
    EXPECT_THAT(NoticesByKind(plan).at("dense_after_flatten"),
                HasSubstr("a flatten of 4 channels"));
    ApplyRemedy(plan, "Reorder the inputs");
    EXPECT_FALSE(NoticesByKind(plan).contains("dense_after_flatten"));
  }
}

TEST_F(AcrossFrameworks, WhatIsAmbiguousStaysFreshAndIsSuggested) {
  const std::vector<float> zeros(4);
  const fs::path two = BundleBuilder()
                           .AddFloats("a/kernel", {2, 2}, {1, 2, 3, 4})
                           .AddFloats("b/kernel", {2, 2}, zeros)
                           .Write(folder / "two");
  const fs::path one = folder / "one.safetensors";
  WriteBytes(
      one, SafetensorsBytes(R"({"fc.weight":{"dtype":"F32","shape":[2,2],"data_offsets":[0,16]}})",
                            BytesOf(zeros)));
  const nlohmann::json explained =
      CkptJson({"warm-start", "explain", "--source", two, "--target", one, "--auto"});
  EXPECT_TRUE(explained["loaded"].empty());
  EXPECT_EQ(explained["suggestions"].dump(),
            R"([{"candidates":["a/kernel","b/kernel"],"key":"fc.weight"}])");
  // A square matrix is transposed too, however the pair was made.
  EXPECT_THAT(ValuesOf(*Open(Exported(two, one, {"--link", "a=fc"})), "fc.weight"),
              ElementsAre("1", "3", "2", "4"));
  EXPECT_THAT(ValuesOf(*Open(Exported(two, one, {"--rename", "a/kernel=fc.weight"})), "fc.weight"),
              ElementsAre("1", "3", "2", "4"));
}

TEST_F(AcrossFrameworks, AdamsStateIsTransposedAndItsStepIsCarried) {
  const fs::path source = Fixture("keras/model.keras");
  const auto warm = Open(Exported(source, Fixture("pytorch/epoch_1.pt"),
                                  {"--auto", "--match", "zeta", "--with-optimizer"}));
  const auto model = OpenModel(source);
  const Inventory items(model);
  const std::vector<std::string> m =
      ValuesOf(model->stored(), items[items.FindPath("zeta/kernel/m").value()].key);
  EXPECT_THAT(ValuesOf(*warm, "optimizer/state/0/exp_avg"),
              ElementsAre(m[0], m[3], m[6], m[1], m[4], m[7], m[2], m[5], m[8]));
  EXPECT_EQ(ValuesOf(*warm, "optimizer/state/0/step"),
            ValuesOf(model->stored(), "optimizer/vars/0"));
}

TEST_F(AcrossFrameworks, ATiedKeyLoadsWithItsTwin) {
  const fs::path source = folder / "source.safetensors";
  Run({"edit", Fixture("pytorch/views.pt"), "-o", source, "--set", "plain=9", "--drop", "tied"});
  const fs::path out = Exported(source, Fixture("pytorch/views.pt"), {});
  EXPECT_EQ(ValuesOf(*Open(out), "tied"), std::vector<std::string>(6, "9"));
  EXPECT_THAT(FieldByKey(CkptJson({"ls", out})["tensors"], "tied_to"),
              ElementsAre(Pair("tied", "plain")));
}

TEST_F(AcrossFrameworks, CodeReadsItsValuesFromAFileThatNeverReplacesAModel) {
  const std::vector<std::string> command = {"warm-start", "export",
                                            "--plan",     Fixture("plans/version_2_links.json"),
                                            "-o",         folder / "warm.py"};
  WriteBytes(folder / "warm.safetensors", "a model");
  EXPECT_THAT(Ckpt(command).err, HasSubstr("is in the way"));
  fs::remove(folder / "warm.safetensors");
  for (int times = 0; times < 2; ++times) Run(command);
  const auto values = Open(folder / "warm.safetensors");
  EXPECT_EQ(values->tensors().size(), 8);
  for (const TensorInfo& info : values->tensors())
    EXPECT_EQ(ValuesOf(*values, info.key), ValuesOf(*Open(torch), info.key));
}

TEST_F(AcrossFrameworks, TensorFlowsFormsSayThatTheyCannotReadOtherFormats) {
  const Result result = Ckpt({"warm-start", "export", "--source", keras, "--target", torch,
                              "--auto", "--as", "saver", "-o", folder / "x.py"});
  EXPECT_THAT(result.err,
              HasSubstr("the target is a PyTorch checkpoint; export it as torch or checkpoint"));
}

TEST_F(AcrossFrameworks, NewRowsCanBeTheMeanOfTheOld) {
  WriteBytes(folder / "old.json", R"({"a": 0, "b\n": 1})");
  WriteBytes(folder / "new.json", R"({"b\n": 0, "c": 1, "a": 2})");
  const Plan plan{.sources = {WriteSafetensorsFile(folder / "old.safetensors", {{"bias", {1, 4}}})},
                  .target = WriteSafetensorsFile(folder / "new.safetensors", {{"bias", {0, 0, 0}}}),
                  .rules = {{Rule::Action::kAllWeights},
                            {.action = Rule::Action::kVocabulary,
                             .subject = "bias",
                             .fill = {Fill::Kind::kMean},
                             .old_vocabulary = folder / "old.json",
                             .new_vocabulary = folder / "new.json"}},
                  .form = "checkpoint"};
  ASSERT_EQ(WritePlan(plan, folder / "plan.json"), absl::OkStatus());
  EXPECT_EQ(nlohmann::json::parse(ReadBytes(folder / "plan.json"))["warm_start_plan_version"], 2);
  Run({"warm-start", "export", "--plan", folder / "plan.json", "-o", folder / "warm.safetensors"});
  EXPECT_THAT(ValuesOf(*Open(folder / "warm.safetensors"), "bias"), ElementsAre("4", "2.5", "1"));
}

TEST(BlockLinks, AStackIsThinnedOrRepeated) {
  const auto stack_of = [](int depth) {
    std::vector<LayerLayout::Weight> weights;
    weights.reserve(2 * size_t{12});
    for (int i = 0; i < 2 * depth; ++i)
      weights.push_back({fmt::format("h/{}/{}", i / 2, i % 2 == 0 ? "bias" : "weight"), 1});
    return LayerLayout::Of(std::move(weights));
  };
  const std::vector<BlockMapping> thinned = BlockMappingsOf(stack_of(12), stack_of(6));
  EXPECT_EQ(thinned.at(0).title, "Every second block: 0, 2, 4, 6, 8, 10");
  EXPECT_EQ(Describe(thinned.at(1).links.back()), "Link h/11 → h/5");
  EXPECT_EQ(BlockMappingsOf(stack_of(6), stack_of(12)).at(0).title,
            "Repeat each block: 0, 0, 1, 1, …, 5");
}

TEST_F(AcrossFrameworks, AConvertedFileKeepsItsAxesOnTheWayBack) {
  const fs::path original = Fixture("tf219_keras3_adam");
  const fs::path converted = folder / "flat.safetensors";
  Run({"edit", original, "-o", converted, "--strip-optimizer"});
  const nlohmann::json plan = CkptJson(
      {"warm-start", "explain", "--source", converted, "--target", original, "--only-fitting"});
  EXPECT_FALSE(plan["loaded"].empty());
  EXPECT_TRUE(plan["converted"].empty()) << plan["converted"];
}

TEST_F(AcrossFrameworks, TwoWeightsForOneTieDrawAWarningUntilOneIsChosen) {
  Plan plan{.sources = {Fixture("ties/untied.pt")},
            .target = Fixture("ties/tied.pt"),
            .rules = {{Rule::Action::kAllWeights}}};
  EXPECT_THAT(NoticesByKind(plan).at("tied_weights_differ"), HasSubstr("one weight in the target"));
  ApplyRemedy(plan, "Take model/embed/weight for both");
  EXPECT_FALSE(NoticesByKind(plan).contains("tied_weights_differ"));
}

TEST_F(AcrossFrameworks, AFlattenThatCannotApplyIsAConflict) {
  const Result result = Ckpt({"warm-start", "explain", "--source", keras, "--target", torch,
                              "--auto", "--after-flatten", "head.weight=7"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("a multiple of 7 channels"));
}

}  // namespace
}  // namespace ckptscope::test
