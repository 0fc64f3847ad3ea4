#include <QClipboard>
#include <QHeaderView>
#include <QLineEdit>

#include "tests/support/window_driver.h"
#include "widgets/common/text_table.h"
#include "widgets/embeddings/row_map_plot.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/histogram_plot.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Meanings : public WindowDriver {
 protected:
  void clickRow(const char* table, int number) {
    auto& widget = shown<ui::TextTable>(table);
    widget.scrollToItem(widget.topLevelItem(number));
    click(*widget.viewport(),
          widget.visualItemRect(widget.topLevelItem(number)).topLeft() + QPoint(9, 9));
  }

  void enter(const char* field, const char* text) {
    auto& edit = shown<QLineEdit>(field);
    edit.setFocus();
    edit.selectAll();
    type(text);
    press(Qt::Key_Return);
  }
};

TEST_F(Meanings, TrainableWeightsOfASavedModelGoToAFileOrToJava) {
  open(Fixture("tf215_lstm_saved_model"));
  clickTab("Signatures");
  EXPECT_THAT(rowsOf("Signatures", 0), Contains("serving_default"));
  EXPECT_THAT(rows(), AllOf(Contains("moving_mean"), Contains("recurrent_kernel")));
  chooseOption("Role", 1);
  EXPECT_EQ(textOf("matchCount"), "12 of 18");
  EXPECT_THAT(rows(), Not(Contains("moving_mean")));

  answerFileDialog(folder / "weights.safetensors");
  chooseMenuItem("Export All Shown…");
  EXPECT_THAT(visibleText(), HasSubstr("Wrote 12 arrays"));
  EXPECT_THAT(ReadBytes(folder / "weights.safetensors"),
              AllOf(HasSubstr("\"two_block_lstm/head/kernel\""), Not(HasSubstr("moving"))));

  jumpTo("head/kernel");
  EXPECT_THAT(textOf("meaning"), HasSubstr("trainable weight"));
  clickButton("Node");
  EXPECT_EQ(QGuiApplication::clipboard()->text(),
            u"two_block_lstm/head/kernel/Read/ReadVariableOp"_s);
  clickButton("Java");
  EXPECT_THAT(QGuiApplication::clipboard()->text().toStdString(),
              HasSubstr(R"(.fetch("two_block_lstm/head/kernel/Read/ReadVariableOp"))"));
}

TEST_F(Meanings, AnIdOfADeepRecTableShowsItsSlotsAndTheMismatch) {
  open(Fixture("keyed/broken_slots"));
  EXPECT_THAT(rows(), Contains("imei_embedding/embedding_weights"));
  jumpTo("imei weights");
  EXPECT_THAT(textOf("meaning"), HasSubstr("DeepRec table in 2 partitions · slots m, v"));
  clickTab("Rows");
  EXPECT_THAT(visibleText(), HasSubstr("The slots and the weights hold different ids"));
  enter("Look up", "862506563604692");
  EXPECT_THAT(textOf("rowHeading"),
              AllOf(HasSubstr("last updated at step 850"), HasSubstr("frequency")));
  EXPECT_EQ(rowsOf("Vector", 3).size(), 16);
  enter("Look up", "729148473969219");
  EXPECT_THAT(visibleText(), HasSubstr("This id has weights, but no row in m."));
  EXPECT_THAT(rowsOf("Vector", 2), testing::Each("–"));

  QHeaderView& header = *shown<ui::TextTable>("Rows").header();
  click(*header.viewport(), {header.sectionViewportPosition(2) + 12, 8});
  EXPECT_EQ(rowsOf("Rows", 0).front(), "862506563604692");
  clickButton("Next Page");
  settle();
  EXPECT_THAT(textOf("caption"), HasSubstr("201 to 400 of 2,332 rows"));
  clickTab("Usage");
  EXPECT_NEAR(shown<ui::HistogramPlot>().histogram().range.low, 600 - 850, 8);
  clickTab("Storage");
  EXPECT_EQ(textOf("caption"), "18 parts under 18 keys");
}

TEST_F(Meanings, TheTreeSwitchesToKeysAndFindsEitherName) {
  open(Fixture("tf219_keras3_adam"));
  EXPECT_THAT(textOf("optimizer"), HasSubstr("state of Adam"));
  EXPECT_THAT(row("stem/kernel/m").data(Qt::ToolTipRole).toString().toStdString(),
              HasSubstr("same position as this weight in the optimizer"));
  jumpTo("stem/kernel");
  const std::string mean = textOf("Mean");
  press(Qt::Key_K, Qt::ControlModifier);
  EXPECT_EQ(textOf("title"), "optimizer/_trainable_variables/0");
  EXPECT_EQ(textOf("Mean"), mean);
  enter("Filter", "norm/gamma");
  EXPECT_EQ(textOf("matchCount"),
            "1 of " + std::to_string(session.document()->checkpoint->tensors().size()));
  press(Qt::Key_K, Qt::ControlModifier);
  enter("Filter", "_trainable_variables/9");
  EXPECT_THAT(rows(), testing::ElementsAre("head", "bias"));
}

TEST_F(Meanings, AFindingLeadsToItsCellOrId) {
  open(Fixture("words/diverged/model.ckpt-300"));
  clickButton("3 findings");
  clickRow("Findings", 0);
  EXPECT_EQ(textOf("title"), "side_features/kernel");
  EXPECT_EQ(textOf("caption"), "[2, 0] = NaN");
  EXPECT_THAT(textOf("explanation"), HasSubstr("Go back to the last finite save"));

  open(Fixture("keyed/broken_slots"));
  const int height = shown<ui::TextTable>("Findings").height();
  clickRow("Findings", 3);
  EXPECT_EQ(shown<ui::TextTable>("Findings").height(), height);
  clickRow("Findings", 0);
  EXPECT_THAT(textOf("rowHeading"), HasSubstr("Id 1695167199300665149"));
  EXPECT_EQ(rowsOf("Vector", 1).front(), "NaN");
  EXPECT_TRUE(row("feature_processing/imei_embedding").data(Qt::DecorationRole).isValid());
}

TEST_F(Meanings, TheOptimizerViewFollowsItsSettings) {
  open(Fixture("words/baseline"));
  jumpTo("embedding");
  clickTab("Optimizer");
  EXPECT_THAT(textOf("caption"), HasSubstr("12 of 174 rows never trained (6.9%)"));
  EXPECT_EQ(shown<QLineEdit>("steps").text(), u"400"_s);
  auto& plot = shown<ui::HistogramPlot>();
  EXPECT_GT(plot.histogram().range.high, 0.3);
  enter("ε", "1");
  EXPECT_LT(plot.histogram().range.high, 0.05);
  enter("β₁", "1.5");
  EXPECT_THAT(visibleText(), HasSubstr("β₁ must be a number from 0 to below 1."));
  EXPECT_EQ(shown<QLineEdit>("β₁").text(), u"0.9"_s);
  chooseOption("Quantity", 2);
  EXPECT_EQ(plot.histogram().axis, HistogramAxis::kLogMagnitude);
}

TEST_F(Meanings, LabelsComeFromTheProjectorOrAChosenFile) {
  open(Fixture("words/baseline"));
  jumpTo("embedding");
  clickTab("Rows");
  enter("Look up", "garlic");
  EXPECT_THAT(textOf("rowHeading"), HasSubstr("Id 31 · “garlic”"));
  EXPECT_EQ(rowsOf("Neighbours", 0).front(), "bread (24)");
  clickRow("Neighbours", 0);
  EXPECT_THAT(textOf("rowHeading"), HasSubstr("“bread”"));

  WriteBytes(folder / "short.txt", "<b>first\r\nsecond\r\n");
  answerFileDialog(folder / "short.txt");
  clickButton("Labels…");
  settle();
  EXPECT_EQ(rowsOf("Rows", 1).front(), "<b>first");
  EXPECT_THAT(visibleText(), HasSubstr("short.txt has 2 labels for 174 rows"));

  clickTab("Map");
  EXPECT_EQ(textOf("mapCaption"), "The map shows all 174 rows.");
  EXPECT_THAT(visibleText(),
              HasSubstr("short.txt has 2 labels for 174 rows; they are matched from the top"));
  const auto& plot = shown<ui::RowMapPlot>();
  const MapPoint place = plot.scene().placeOf(1);
  EXPECT_THAT(plot.describe({place.x, place.y}), Contains(u"Label: second"_s));
  push("Forget This File");
  EXPECT_EQ(rowsOf("Rows", "Label").front(), "a");
}

TEST_F(Meanings, AGraphAloneAndUnknownTrainabilityAreSaid) {
  WriteBytes(folder / "g/graph.pbtxt", ReadBytes(Fixture("tf1_estimator/graph.pbtxt")));
  open(folder / "g");
  EXPECT_THAT(textOf("totals"), HasSubstr("a graph with no checkpoint"));
  jumpTo("logits/kernel");
  EXPECT_THAT(visibleText(), AllOf(HasSubstr("float32 [8, 1]"), HasSubstr("trainability unknown")));
  chooseOption("Role", 1);
  EXPECT_EQ(textOf("matchCount"), "Trainability is not recorded");
}

}  // namespace
}  // namespace ckptscope::test
