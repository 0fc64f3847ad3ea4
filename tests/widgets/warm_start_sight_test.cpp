#include <fmt/format.h>
#include <gmock/gmock.h>

#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QScrollBar>
#include <QTimer>

#include "tests/support/bundle_builder.h"
#include "tests/support/window_driver.h"
#include "widgets/common/text_table.h"
#include "widgets/edit/edit_saver.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/layer_map/layer_map.h"
#include "widgets/warmstart/views/link_bands.h"
#include "widgets/warmstart/warm_start_page.h"

namespace ckptscope::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using ui::LoadState;

class BySight : public WindowDriver {
 protected:
  // Each block's values are its number.
  fs::path writeStack(const char* name, int depth, int64_t tokens = 4) const {
    BundleBuilder builder;
    builder.AddFloats("embedding/table", {tokens, 1},
                      std::vector<float>(tokens, static_cast<float>(depth)));
    for (int block = 0; block < depth; ++block) {
      for (const char* weight : {"attention/bias", "attention/kernel", "mlp/bias", "mlp/kernel"})
        builder.AddFloats(fmt::format("layer_{}/{}", block, weight), {1},
                          {static_cast<float>(block)});
    }
    fs::create_directories(folder / name);
    return builder.Write(folder / name / "model").string() + ".index";
  }

  void start(const fs::path& from, const fs::path& into) {
    open(from);
    press(Qt::Key_4, Qt::ControlModifier);
    chooseCheckpoint("Target", into);
  }

  void dragOver(QWidget& widget, QPoint from, QPoint to) {
    QTest::mousePress(&widget, Qt::LeftButton, {}, from);
    QTest::mouseMove(&widget, to);
    QTest::mouseRelease(&widget, Qt::LeftButton, {}, to);
    settle();
  }

  ui::PlanTree& source() const { return shown<ui::PlanTree>("Source variables"); }
  ui::PlanTree& target() const { return shown<ui::PlanTree>("Target variables"); }
  ui::LinkBands& bands() const { return shown<ui::LinkBands>(); }
  ui::LayerMap& map() const { return shown<ui::LayerMap>("Map of the target"); }
  const Mapping& mapping() const { return window->warmStartPage().document().preview()->mapping; }

  // The point of the bands' strip that is next to a row.
  QPoint beside(const ui::PlanTree& tree, const char* path) const {
    const int y = bands()
                      .mapFromGlobal(tree.viewport()->mapToGlobal(
                          tree.visualRect(tree.indexOf(path)).center()))
                      .y();
    return {&tree == &source() ? 2 : bands().width() - 2, y};
  }

  std::string originOf(const char* path) const {
    const size_t item = mapping().target().FindPath(path).value();
    return mapping().loads[item].IsLoaded() ? mapping().OriginOf(item).path : "fresh";
  }

  std::vector<LoadState> states() const {
    std::vector<LoadState> all;
    for (const ui::LinkBands::Band& band : bands().bands()) all.push_back(band.state);
    return all;
  }
};

TEST_F(BySight, TheMapSelectsBlocksAndRows) {
  start(writeStack("old", 12), writeStack("new", 12));
  dragOver(map(), map().rectOfLabel("0").center(),
           {map().rectOf(1 + (5 * 4)).center().x(), map().rectOfLabel("0").center().y()});
  EXPECT_THAT(textOf("verdict"), HasSubstr("24 of 49"));
  EXPECT_EQ(originOf("layer_5/mlp/kernel"), "layer_5/mlp/kernel");
  click(map(), map().rectOfLabel("attention/kernel").center());
  EXPECT_THAT(textOf("verdict"), HasSubstr("30 of 49"));
  click(map(), map().rectOfLabel("attention/kernel").center());
  click(map(), map().rectOfLabel("embedding/table").center());
  EXPECT_THAT(textOf("verdict"), HasSubstr("19 of 49"));
}

TEST_F(BySight, EverySecondBlockIsMappedInOneGestureAndExported) {
  start(writeStack("old", 12), writeStack("new", 6));
  Q_EMIT shownButton("Map Blocks").findChild<QMenu*>()->aboutToShow();
  chooseMenuItem("Every second block: 0, 2, 4, 6, 8, 10");
  clickTab("Export");
  chooseOption("Export as", "checkpoint: the target, ready to restore");
  answerFileDialog(folder / "warm");
  push("Export…");
  EXPECT_THAT(ValuesOf(*Open(folder / "warm"), "layer_5/mlp/bias"), ElementsAre("10"));
}

TEST_F(BySight, ABandBundlesAScopeAndLightsItsOtherEnd) {
  start(writeStack("old", 3), writeStack("new", 3));
  for (ui::PlanTree* tree : {&source(), &target()}) tree->collapseAll();
  std::vector<int> counts;
  for (const ui::LinkBands::Band& band : bands().bands()) counts.push_back(band.count);
  EXPECT_THAT(counts, ElementsAre(1, 4, 4, 4));
  QMouseEvent hover(QEvent::MouseMove, target().visualRect(target().indexOf("layer_1")).center(),
                    QPointF(), Qt::NoButton, {}, {});
  QCoreApplication::sendEvent(target().viewport(), &hover);
  EXPECT_EQ(source().plan().lit(), QSet{source().nodeOf(source().indexOf("layer_1"))});
}

TEST_F(BySight, DraggingEitherEndOfABandMovesTheLink) {
  start(writeStack("old", 3), writeStack("new", 3));
  for (ui::PlanTree* tree : {&source(), &target()}) tree->collapseAll();
  dragOver(bands(), beside(source(), "layer_2"), beside(source(), "layer_0"));
  EXPECT_EQ(originOf("layer_2/mlp/bias"), "layer_0/mlp/bias");
  dragOver(bands(), beside(target(), "layer_1"), beside(target(), "layer_0"));
  EXPECT_EQ(originOf("layer_0/mlp/bias"), "layer_1/mlp/bias");
  EXPECT_EQ(originOf("layer_1/mlp/bias"), "fresh");
  // The row has no band of its own any more, so this starts a new one.
  dragOver(bands(), beside(source(), "layer_2"), beside(target(), "layer_1"));
  EXPECT_EQ(originOf("layer_1/mlp/bias"), "layer_2/mlp/bias");
}

TEST_F(BySight, TheTreesScrollTogetherUntilTheyAreUnlinked) {
  start(writeStack("old", 100), writeStack("new", 100));
  window->activateWindow();
  target().setFocus();
  ASSERT_TRUE(waitFor([&] { return target().hasFocus(); }));
  target().verticalScrollBar()->setValue(40);
  EXPECT_EQ(source().verticalScrollBar()->value(), 40);
  click(shown<QAbstractButton>("Scroll together"));
  target().setFocus();
  target().verticalScrollBar()->setValue(60);
  EXPECT_EQ(source().verticalScrollBar()->value(), 40);
}

TEST_F(BySight, AutoMatchFillsAPyTorchModelFromKeras) {
  start(Fixture("twins/model.keras"), Fixture("twins/model.pt"));
  push("Auto-match");
  EXPECT_THAT(textOf("verdict"), HasSubstr("22 of 22"));
  push("Reorder the inputs");
  answerFileDialog(folder / "warm.pt");
  click(shown<QAbstractButton>("Export"));
  ASSERT_TRUE(waitFor([&] { return fs::exists(folder / "warm.pt"); }));
  for (const char* key : {"head.weight", "attention.in_proj_weight"})
    EXPECT_EQ(ValuesOf(*Open(folder / "warm.pt"), key),
              ValuesOf(*Open(Fixture("twins/model.pt")), key));
}

TEST_F(BySight, AGuessLooksLikeOneUntilItIsAccepted) {
  const auto write = [&](const char* name) {
    return BundleBuilder()
               .AddFloats(std::string(name) + "/kernel", {1, 2}, {1, 2})
               .Write(folder / name)
               .string() +
           ".index";
  };
  start(write("old"), write("other"));
  push("Auto-match");
  EXPECT_THAT(states(), ElementsAre(LoadState::Guessed));
  click(bands(), bands().bands().front().line.center().toPoint());
  EXPECT_THAT(states(), ElementsAre(LoadState::Loaded));
}

TEST_F(BySight, ASmallWindowKeepsTheNames) {
  start(writeStack("old", 3), writeStack("new", 3));
  EXPECT_FALSE(target().isColumnHidden(1));
  window->resize(window->minimumSizeHint());
  const int letter = target().fontMetrics().averageCharWidth();
  EXPECT_TRUE(
      waitFor([&] { return target().isColumnHidden(1) && target().columnWidth(0) > 16 * letter; }));
}

TEST_F(BySight, ARuleIsEditedInPlace) {
  start(writeStack("old", 3), writeStack("new", 3));
  window->warmStartPage().document().addRule(
      {.action = Rule::Action::kLink, .subject = "layer_1", .new_name = "layer_0"});
  clickTab("Rules");
  auto& rules = shown<ui::TextTable>("Rules");
  click(*rules.viewport(), rules.visualItemRect(rules.topLevelItem(1)).center());
  click(shown<QAbstractButton>("Edit Rule"));
  type("layer_2=layer_0");
  press(Qt::Key_Return);
  EXPECT_EQ(originOf("layer_0/mlp/bias"), "layer_2/mlp/bias");
}

TEST_F(BySight, VocabulariesAreOfferedAndAFormThatCannotHasRemedies) {
  const fs::path from = writeStack("old", 3, 2);
  const fs::path into = writeStack("new", 3, 3);
  WriteBytes(folder / "old/vocab.txt", "a\nb\n");
  WriteBytes(folder / "new/vocab.txt", "b\nc\na\n");
  start(from, into);
  push("Map vocabularies…");
  EXPECT_THAT(textOf("tokenCounts"), HasSubstr("2 tokens kept, 1 new"));
  chooseOption("Fill", "The mean of the old rows");
  push("Apply");
  clickTab("Export");
  EXPECT_THAT(visibleText(),
              HasSubstr("The form “warm-start” cannot fill \"embedding/table\" with a mean."));
  push("Export as checkpoint");
  answerFileDialog(folder / "warm");
  push("Export…");
  EXPECT_THAT(ValuesOf(*Open(folder / "warm"), "embedding/table"), Each("3"));
}

TEST_F(BySight, AMergedLoraIsSavedInAnotherFormat) {
  open(Fixture("lora/base.safetensors"));
  chooseMenuItem("Merge a LoRA Adapter…");
  fill("Adapter", Fixture("lora/plain"));
  EXPECT_THAT(textOf("stepSummary"), HasSubstr("changes 4 tensors"));
  push("Apply");
  QTimer::singleShot(0, window.get(), [&] {
    auto* dialog = window->findChild<QFileDialog*>();
    dialog->selectNameFilter(u"PyTorch (*.pt)"_s);
    dialog->findChild<QLineEdit*>(u"fileNameEdit"_s)
        ->setText(QString::fromStdString(folder / "merged"));
    static_cast<QDialog*>(dialog)->accept();
  });
  window->findChild<ui::EditSaver*>()->saveAs->trigger();
  settle();
  EXPECT_EQ(Open(folder / "merged.pt")->format(), "PyTorch zip file");
  EXPECT_NE(ValuesOf(*Open(folder / "merged.pt"), "square.weight"),
            ValuesOf(*Open(Fixture("lora/base.safetensors")), "square.weight"));
}

}  // namespace
}  // namespace ckptscope::test
