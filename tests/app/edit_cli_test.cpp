#include <nlohmann/json.hpp>

#include "core/edit/recipe_file.h"
#include "tests/support/ckpt.h"
#include "tests/support/edits.h"

namespace ckptscope::test {
namespace {

using enum Step::Action;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class EditCli : public testing::Test {
 protected:
  Result Edit(std::vector<std::string> steps) const {
    steps.insert(steps.begin(), {"edit", run, "-o", folder / "out"});
    return Ckpt(steps);
  }

  TempFolder folder;
  fs::path run = Fixture("tf1_ctr_run");
};

TEST_F(EditCli, TakesStepsInOrderAndReplaysThem) {
  const Result first =
      Edit({"--rename", "deep=body", "--drop", "(?=body/dense_1)", "--resize", "logits/kernel=3",
            "--axis", "-1", "--fill", "he_normal", "--seed", "4", "--rename", "body=deep",
            "--strip-optimizer", "--save-recipe", folder / "r.json"});
  EXPECT_THAT(first.out, HasSubstr("8 tensors"));
  EXPECT_THAT(first.err, HasSubstr(".meta graph is left out"));
  EXPECT_EQ(Must(ReadRecipe(folder / "r.json")), (Recipe{{kRename, {"deep"}, "body"},
                                                         {kDrop, Matching("(?=body/dense_1)")},
                                                         {.action = kResize,
                                                          .subject = {"logits/kernel"},
                                                          .value = "3",
                                                          .axis = -1,
                                                          .fill = "he_normal",
                                                          .seed = 4},
                                                         {kRename, {"body"}, "deep"},
                                                         {kStripOptimizer}}));
  const std::string data = ReadBytes(folder / "out.data-00000-of-00001");
  EXPECT_THAT(Edit({"--recipe", folder / "r.json"}).err, HasSubstr("--force replaces it"));
  EXPECT_EQ(Edit({"--recipe", folder / "r.json", "--force"}).status, 0);
  EXPECT_EQ(ReadBytes(folder / "out.data-00000-of-00001"), data);
}

TEST_F(EditCli, RefusesWithTheCauseAndWritesNothing) {
  using Steps = std::vector<std::string>;
  for (const auto& [steps, cause] : std::vector<std::pair<Steps, std::string>>{
           {{"--strip-optimizer", "--drop", "Adam"},
            "model.ckpt-200: step 2 (Drop what matches “Adam”): no variable matches"},
           {{"--drop", ""}, "variable name is empty"},
           {{"--set", "global_step"}, "not of the form NAME=VALUE"},
           {{"--axis", "1", "--resize", "logits/bias=2"}, "--axis: this option must come after"},
           {{"--remap", "embedding/item"}, "the old and the new vocabulary"},
           {{"--set", "logits/bias=1e9", "--cast", "logits=float16"},
            "\"logits/bias\" holds 1000000000, which does not fit float16"},
           {{"--repair-tables", "--only", ""}, "--only: the value is empty"},
           {{"--replace-non-finite", "nan"}, "not a finite number"},
           {{"--save-recipe", folder / "out.index"}, "must end in .json"},
           {{"--save-recipe", folder / "absent/r.json"}, "cannot write"},
           {{"--save-recipe", run / "checkpoint"}, "one of the inputs"}}) {
    const Result result = Edit(steps);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
  run = Fixture("tf1_saved_model");
  EXPECT_THAT(Edit({"--cast", ".=float16"}).err, HasSubstr("--plain writes a checkpoint instead"));
  EXPECT_THAT(TreeOf(folder.path()), IsEmpty());
}

TEST_F(EditCli, ADryRunListsChangesAndCosts) {
  const Result result =
      Edit({"--strip-optimizer", "--cast", "logits/bias=bfloat16", "--dry-run", "--json"});
  const auto report = nlohmann::json::parse(result.out);
  EXPECT_EQ(report.at("changes").at(0),
            nlohmann::json({{"key", "beta1_power"}, {"change", "dropped"}}));
  EXPECT_LT(report.at("bytes_after").get<int>() * 2, report.at("bytes_before").get<int>());
  EXPECT_THAT(result.err, HasSubstr("The largest error is"));
  EXPECT_THAT(TreeOf(folder.path()), IsEmpty());
}

TEST_F(EditCli, AveragesWithWeightsAndNeverOverAnInput) {
  run = folder.CopyOf(run);
  const auto average = [&](const fs::path& out) {
    return Ckpt({"average", run / "model.ckpt-50", run / "model.ckpt-200", "--weights", "1,0", "-o",
                 out, "--force"});
  };
  EXPECT_THAT(average(run / "model.ckpt-50").err, HasSubstr("one of the inputs"));
  ASSERT_EQ(average(folder / "mean").status, 0);
  EXPECT_THAT(Ckpt({"average", run, run / "model.ckpt-50", "--dry-run"}).err,
              HasSubstr("is not the newest"));
  EXPECT_EQ(ValuesOf(*Open(folder / "mean"), "logits/kernel"),
            ValuesOf(*Open(run / "model.ckpt-50"), "logits/kernel"));
  EXPECT_THAT(ValuesOf(*Open(folder / "mean"), "global_step"), ElementsAre("200"));
}

TEST_F(EditCli, RewritesAStateFileOnlyWhenTold) {
  run = folder.CopyOf(run);
  EXPECT_THAT(Ckpt({"state", run / "model.ckpt-100"}).out,
              testing::StartsWith("model_checkpoint_path: \"model.ckpt-100\""));
  EXPECT_EQ(OpenModel(run)->save().number, 200);
  EXPECT_EQ(Ckpt({"state", run / "model.ckpt-100", "--write"}).status, 0);
  EXPECT_EQ(OpenModel(run)->save().number, 100);
}

}  // namespace
}  // namespace ckptscope::test
