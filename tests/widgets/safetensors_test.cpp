#include <QPushButton>
#include <QTreeWidget>

#include "tests/support/safetensors_builder.h"
#include "tests/support/window_driver.h"
#include "widgets/tree/branch_view.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

using SafetensorsWindow = WindowDriver;

TEST_F(SafetensorsWindow, BrowsesAShardedModelWithItsConfig) {
  answerFileDialog(Fixture("safetensors/sharded/model-00002-of-00003.safetensors"));
  press(Qt::Key_O, Qt::ControlModifier | Qt::ShiftModifier);
  clickTab("config.json, Metadata");
  EXPECT_THAT(rowsOf("config.json"), IsSupersetOf({"hidden_size", "model_type"}));
  EXPECT_THAT(rowsOf("config.json", 1), Contains("llama"));
  EXPECT_THAT(textOf("totals"), HasSubstr("1.51 k parameters in 21 weights ·"));
  EXPECT_THAT(rowsOf("Metadata", 1), ElementsAre("pt"));
  EXPECT_THAT(visibleText(), AllOf(HasSubstr("no checksums"), Not(HasSubstr("checksums match"))));
  press(Qt::Key_I, Qt::ControlModifier);
  EXPECT_THAT(textOf("explanation"), HasSubstr("no checksums"));

  jumpTo("model.layers.1.mlp.up_proj");
  EXPECT_EQ(textOf("title"), "model/layers/1/mlp/up_proj/weight");
  EXPECT_THAT(rows(), IsSupersetOf({"layers", "1", "mlp"}));
}

TEST_F(SafetensorsWindow, SaysHowManyTensorsAMissingShardCosts) {
  const fs::path model = folder.CopyOf(Fixture("safetensors/sharded"));
  fs::remove(model / "model-00003-of-00003.safetensors");
  open(model);
  EXPECT_THAT(visibleText(), AllOf(HasSubstr("model-00003-of-00003.safetensors is missing"),
                                   HasSubstr("tensors cannot be read")));
  jumpTo("lm_head");
  EXPECT_THAT(visibleText(), HasSubstr("is missing"));
  press(Qt::Key_2, Qt::ControlModifier);
  chooseCheckpoint("B", Fixture("safetensors/sharded/model.safetensors.index.json"));
  EXPECT_THAT(textOf("verdict"), HasSubstr("of 21 variables cannot be read; no difference"));
}

TEST_F(SafetensorsWindow, ComparesTwoFiles) {
  open(
      WriteSafetensorsFile(folder / "a.safetensors", {{"body.weight", {1}}, {"head.weight", {2}}}));
  press(Qt::Key_2, Qt::ControlModifier);
  chooseCheckpoint("B", WriteSafetensorsFile(folder / "b.safetensors",
                                             {{"body.weight", {1}}, {"head.weight", {3}}}));
  EXPECT_THAT(textOf("verdict"), HasSubstr("1 of 2 variables changed"));
  press(Qt::Key_F, Qt::ControlModifier);
  type("head.weight");
  press(Qt::Key_Return);
  EXPECT_TRUE(shown<ui::BranchView>().indexOf("head/weight").isValid());
  EXPECT_FALSE(shown<ui::BranchView>().indexOf("body/weight").isValid());
}

TEST_F(SafetensorsWindow, FollowsATrainerRun) {
  const fs::path run = folder.CopyOf(Fixture("safetensors/run"));
  open(run);
  press(Qt::Key_3, Qt::ControlModifier);
  EXPECT_THAT(rowsOf("Saves"), ElementsAre("checkpoint-5", "checkpoint-10"));
  WriteSafetensorsFile(run / "checkpoint-15/model.safetensors", {{"model.norm.weight", {NAN}}});
  EXPECT_TRUE(waitFor(
      [&] { return textOf("verdict").starts_with("The first bad save is checkpoint-15"); }));

  auto& saves = shown<QTreeWidget>("Saves");
  click(*saves.viewport(), saves.visualItemRect(saves.topLevelItem(1)).center());
  click(shown<QPushButton>("Compare saves"));
  EXPECT_THAT(textOf("verdict"), HasSubstr("21 of 21 variables changed"));
}

TEST_F(SafetensorsWindow, AModelIsASourceOfAWarmStart) {
  open(Fixture("safetensors/sharded"));
  press(Qt::Key_4, Qt::ControlModifier);
  EXPECT_THAT(textOf("verdict"), HasSubstr("21 of 21"));
}

}  // namespace
}  // namespace ckptscope::test
