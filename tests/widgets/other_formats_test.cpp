#include <absl/strings/str_replace.h>

#include <QAbstractButton>
#include <QComboBox>
#include <QDialog>
#include <QTimer>
#include <QTreeWidget>

#include "core/analysis/plots/unit_matrix.h"
#include "tests/support/gguf_builder.h"
#include "tests/support/window_driver.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/heat_map_plot.h"

namespace ckptscope::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

using OtherFormats = WindowDriver;

TEST_F(OtherFormats, AGuessedTieLooksLikeOneAndItsCorrectionIsKept) {
  const fs::path file = folder.CopyOf(Fixture("keras")) / "model.keras";
  open(file);
  jumpTo("zeta/kernel/m");
  EXPECT_THAT(textOf("meaning"), HasSubstr("of zeta/kernel · the weight is a guess"));
  EXPECT_THAT(rows(), Contains("m (guess)"));
  const auto keyOfSlot = [&] {
    const Model& model = *session.document()->model;
    const VariableId weight = model.VariableOf(IdOf(model.stored(), "layers/dense/vars/0"));
    return model.SubjectOf(model.FindSlot(weight, "v").value());
  };
  EXPECT_EQ(keyOfSlot(), "optimizer/vars/11");
  QTimer::singleShot(0, [] {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    ASSERT_NE(dialog, nullptr);
    dialog->findChild<QComboBox*>()->setCurrentText(u"alpha/kernel"_s);
    dialog->accept();
  });
  push("Choose Its Weight…");
  EXPECT_EQ(keyOfSlot(), "optimizer/vars/15");
  crash();
  open(file);
  EXPECT_EQ(keyOfSlot(), "optimizer/vars/15");
}

TEST_F(OtherFormats, StoredCorrectionsStillApply) {
  quit();
  settings.sync();
  WriteBytes(folder / "settings.ini", absl::StrReplaceAll(ReadBytes(Fixture("settings/ties_1.ini")),
                                                          {{"/runs/", Fixture("").string()}}));
  settings.sync();
  restart();
  open(Fixture("keras/model.keras"));
  const Model& model = *session.document()->model;
  EXPECT_EQ(model.meaning(IdOf(model.stored(), "optimizer/vars/10")).slot_of,
            IdOf(model.stored(), "layers/dense_1/vars/0"));
  EXPECT_EQ(model.meaning(IdOf(model.stored(), "optimizer/vars/14")).slot_of, std::nullopt);
}

TEST_F(OtherFormats, CompareVerifiesAConversionByItself) {
  open(Fixture("keras/model.keras"));
  press(Qt::Key_2, Qt::ControlModifier);
  chooseCheckpoint("B", Fixture("pytorch/converted.pt"));
  EXPECT_THAT(
      visibleText(),
      testing::AllOf(HasSubstr("B stores 4 weights with the axes or rows in another order"),
                     HasSubstr("identical in all 10 weights; only A has 18 other variables")));
}

TEST_F(OtherFormats, CompareListsTheNumbersThatDiffer) {
  open(Fixture("pytorch/epoch_1.pt"));
  press(Qt::Key_2, Qt::ControlModifier);
  chooseCheckpoint("B", Fixture("pytorch/epoch_2.pt"));
  clickTab("Numbers");
  EXPECT_THAT(rowsOf("Numbers"), testing::ElementsAre("epoch"));
  EXPECT_THAT(rowsOf("Numbers", "B"), testing::ElementsAre("2"));
}

TEST_F(OtherFormats, AFilterOfAPyTorchConvolutionIsARow) {
  open(Fixture("pytorch/converted.pt"));
  jumpTo("features/0/weight");
  clickTab("Heat map");
  const HeatMap& map = shown<ui::HeatMapPlot>().map();
  EXPECT_EQ(std::pair(map.rows.count(), map.columns.count()), std::pair(3L, 12L));
  EXPECT_EQ(IndexBeforeFlattening({3, 2, 2, 3}, {2, 10}), (Index{2, 1, 1, 1}));
}

TEST_F(OtherFormats, SavesCanBeAveraged) {
  open(Fixture("keras/run"));
  press(Qt::Key_3, Qt::ControlModifier);
  shown<QTreeWidget>("Saves").selectAll();
  EXPECT_TRUE(shownButton("Average…").isEnabled());
}

TEST_F(OtherFormats, EveryPageShowsEachFormat) {
  const std::vector<std::pair<fs::path, const char*>> cases = {
      {Fixture("keras/run"), "stem"},
      {Fixture("pytorch/trainer"), "zeta"},
      {Fixture("frozen/graph.pb"), "fc"},
      {GgufBuilder().AddQ8Ramp("output").Write(folder / "m.gguf"), "output"}};
  for (const auto& [path, scope] : cases) {
    open(path);
    for (const Qt::Key page : {Qt::Key_2, Qt::Key_3, Qt::Key_4, Qt::Key_1})
      press(page, Qt::ControlModifier);
    EXPECT_THAT(rows(), Contains(scope));
  }
}

}  // namespace
}  // namespace ckptscope::test
