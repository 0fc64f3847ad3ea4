#include <QCheckBox>
#include <QSlider>

#include "tests/support/toy_transformer.h"
#include "tests/support/window_driver.h"
#include "widgets/common/text_table.h"
#include "widgets/plots/kernel_plot.h"
#include "widgets/plots/layer_map/layer_map.h"
#include "widgets/plots/line_plot.h"
#include "widgets/plots/treemap.h"
#include "widgets/tree/branch_view.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Diagnosing : public WindowDriver {
 protected:
  size_t weightAt(const char* path) const {
    const auto& weights = shown<ui::LayerMap>().contents().layout->weights;
    return std::ranges::find(weights, path, &LayerLayout::Weight::path) - weights.begin();
  }

  double valueAt(const char* path) const {
    return shown<ui::LayerMap>().contents().values.at(weightAt(path)).value();
  }

  void clickCell(const char* path) {
    click(shown<ui::LayerMap>(), shown<ui::LayerMap>().rectOf(weightAt(path)).center());
  }

  std::string exportReport() {
    answerFileDialog(folder / "report.html");
    chooseMenuItem("Export Report…");
    std::string html = ReadBytes(folder / "report.html");
    fs::remove(folder / "report.html");
    return html;
  }

  ToyTransformer model;
};

TEST_F(Diagnosing, TheOverviewListsAndMarksTheFaults) {
  open(model.Scale("layer_1/mlp/kernel", 60)
           .ScaleUnits("layer_3/mlp/kernel", 24, 0)
           .Write(folder / "m", 1000));
  EXPECT_THAT(textOf("verdict"), StartsWith("The check found 2 warnings."));
  EXPECT_THAT(rowsOf("Worst findings"),
              ElementsAre(StartsWith("layer_1/mlp/kernel: its scale is"),
                          StartsWith("layer_3/mlp/kernel: 24 of 32 units")));
  EXPECT_EQ(shown<ui::LayerMap>().contents().marks.size(), 2);
  EXPECT_NEAR(valueAt("layer_1/mlp/kernel"), 60, 5);
  click(shown<QCheckBox>(), {8, 8});
  EXPECT_NEAR(valueAt("layer_1/mlp/kernel"), 3, 0.3);
  chooseOption("Colour by", 3);
  EXPECT_EQ(valueAt("layer_3/mlp/kernel"), 0.75);
  EXPECT_THAT(shown<ui::LayerMap>()
                  .contents()
                  .describe(weightAt("layer_3/mlp/kernel"))
                  .join(u'\n')
                  .toStdString(),
              AllOf(HasSubstr("Dead units: 75%"), HasSubstr("warning: 24 of 32")));
  EXPECT_THAT(exportReport(), HasSubstr("24 of 32 units are dead"));

  clickCell("layer_3/mlp/kernel");
  EXPECT_EQ(textOf("title"), "layer_3/mlp/kernel");
  EXPECT_THAT(textOf("caption"), HasSubstr("24 columns all zero"));
  EXPECT_THAT(visibleText(), HasSubstr("their weights are near zero. Dead units add nothing"));
}

TEST_F(Diagnosing, TwoBlocksAreColouredAbsolutelyAndAnEditedReportSaysSo) {
  open(Fixture("safetensors/sharded"));
  EXPECT_EQ(valueAt("model/layers/1/input_layernorm/weight"), 1);
  EXPECT_EQ(shown<ui::LayerMap>().scale().kind, MapScale::Kind::kLog);
  open(model.Write(folder / "m", 1000));
  chooseMenuItem("Strip the Optimizer");
  EXPECT_THAT(exportReport(), HasSubstr("m with unsaved edits</h1>"));
}

TEST_F(Diagnosing, TheOverviewFollowsTheFilterAndIsOneClickAway) {
  open(ToyTransformer()
           .Scale("layer_1/mlp/kernel", 50)
           .Scale("layer_3/attention/kernel", 50)
           .Write(folder / "m", 100));
  ASSERT_EQ(rowsOf("Worst findings").size(), 2);
  press(Qt::Key_F, Qt::ControlModifier);
  type("mlp");
  press(Qt::Key_Return);
  window->select("layer_1/mlp/kernel");
  push("Show the Whole Model");
  EXPECT_THAT(textOf("totals"), StartsWith("With the filter: 15 variables · 15,360 values"));
  EXPECT_THAT(rowsOf("Worst findings"), ElementsAre(StartsWith("layer_1/mlp/kernel")));
  clickTab("Sizes");
  int64_t drawn = 0;
  for (const ui::Treemap::Tile& tile : shown<ui::Treemap>().tiles())
    drawn += tile.depth == 0 ? tile.bytes : 0;
  EXPECT_EQ(drawn, 4 * 15'360);
}

TEST_F(Diagnosing, AMatrixHasASpectrumAndAConvolutionHasTiles) {
  BundleBuilder builder;
  builder.AddFloats("conv/kernel", {2, 1, 3, 2}, {1, 0, -1, 0, -1, 0, 0, 0, 0, 0, 0, 0});
  open(builder.AddFloats("dense/kernel", {2, 2}, {3, 0, 0, 4}).Write(folder / "m"));
  clickCell("dense/kernel");
  clickTab("Spectrum");
  EXPECT_THAT(shown<ui::LinePlot>().series().at(0).points,
              ElementsAre(QPointF(1, 4), QPointF(2, 3)));
  EXPECT_EQ(textOf("caption"), "The stable rank is 1.562, of at most 2.");
  jumpTo("conv");
  clickTab("Filters");
  EXPECT_EQ(shown<ui::KernelPlot>().tileCount(), 2);
  EXPECT_EQ(shown<ui::KernelPlot>().imageOf(0).pixelColor(0, 0), QColor(Qt::red));
}

TEST_F(Diagnosing, CompareMapsTheChangeOfWeightsAndOfSlots) {
  open(model.Write(folder / "a", 1));
  press(Qt::Key_2, Qt::ControlModifier);
  model.ScaleUnits("layer_4/mlp/kernel", 1, 2)
      .Scale("head/kernel/Adam_1", 3)
      .Write(folder / "b", 2);
  chooseCheckpoint("B", folder / "b.index");
  EXPECT_THAT(textOf("changedMost"), AllOf(StartsWith("Changed most: layer_4/mlp/kernel"),
                                           HasSubstr("11 of 12 did not change")));
  EXPECT_EQ(valueAt("head/kernel"), 0);
  chooseOption("Change of", 2);
  EXPECT_NEAR(valueAt("head/kernel"), 2, 1e-5);
  EXPECT_THAT(exportReport(), HasSubstr("The health of B"));

  clickCell("layer_4/mlp/kernel");
  EXPECT_EQ(textOf("pairTitle"), "layer_4/mlp/kernel");
  clickTab("Spectrum of B − A");
  EXPECT_THAT(textOf("caption"), StartsWith("The stable rank is 1,"));
}

TEST_F(Diagnosing, CompareCountsAndRanksWeightsApartFromSlots) {
  open(model.Write(folder / "a", 1));
  press(Qt::Key_2, Qt::ControlModifier);
  model.Scale("layer_1/mlp/kernel", 1.5F)
      .Scale("layer_4/mlp/kernel", 3)
      .Scale("head/kernel/Adam_1", 9)
      .Write(folder / "b", 1);
  chooseCheckpoint("B", folder / "b.index");
  EXPECT_THAT(textOf("verdict"), StartsWith("2 of 12 weights and 1 of 24 optimizer slots changed"));
  clickTab("Changed most");
  EXPECT_THAT(rowsOf("Changed most", 0),
              ElementsAre("layer_4/mlp/kernel", "layer_1/mlp/kernel", "head/kernel/v"));
  EXPECT_THAT(rowsOf("Changed most", 3), ElementsAre("2", "0.5", "8"));
  shown<ui::TextTable>("Changed most").setFocus();
  press(Qt::Key_End);
  press(Qt::Key_Up);
  press(Qt::Key_Return);
  EXPECT_EQ(textOf("pairTitle"), "layer_1/mlp/kernel");
  push("Show the Whole Model");
  EXPECT_EQ(textOf("pairTitle"), "The whole checkpoint");
}

TEST_F(Diagnosing, HistoryStartsAtTheOnsetAndShowsTheLoss) {
  const fs::path run = folder.CopyOf(Fixture("events"));
  for (const auto& [step, factor] : {std::pair(10, 1.0F), {20, 40.0F}, {30, NAN}})
    model.Scale("layer_2/mlp/kernel", factor).Write(run / fmt::format("m-{}", step), step);
  open(run);
  press(Qt::Key_3, Qt::ControlModifier);
  EXPECT_EQ(textOf("verdict"), "The first bad save is m-20: layer_2/mlp/kernel grew 40-fold");
  EXPECT_THAT(textOf("basis"),
              StartsWith("The last healthy save is m-10. NaN or infinity first appears in m-30."));
  EXPECT_THAT(rowsOf("Saves", 1), ElementsAre("finite", "first bad save", "1 tensor not finite"));
  EXPECT_EQ(textOf("saveShown"), "m-20");
  EXPECT_NEAR(valueAt("layer_2/mlp/kernel"), 39, 0.01);
  EXPECT_TRUE(shown<ui::BranchView>().indexOf("layer_2").data(Qt::DecorationRole).isValid());
  EXPECT_FALSE(shown<ui::BranchView>().indexOf("layer_1").data(Qt::DecorationRole).isValid());
  EXPECT_TRUE(shown<ui::LayerMap>().contents().marks.contains(weightAt("layer_2/mlp/kernel")));
  EXPECT_EQ(shown<ui::LinePlot>("Scalar").series().at(0).points.back(), QPointF(30, 2));
  EXPECT_EQ(shown<ui::LinePlot>("Scalar").markers().at(0).x, 20);
  chooseOption("Logged scalar", -1);
  EXPECT_EQ(shown<ui::LinePlot>("Scalar").series().at(0).points.back(), QPointF(20, 0.5));

  shown<QSlider>().setFocus();
  press(Qt::Key_End);
  EXPECT_EQ(textOf("saveShown"), "m-30");
  EXPECT_TRUE(std::isnan(valueAt("layer_2/mlp/kernel")));
  EXPECT_THAT(exportReport(), AllOf(HasSubstr("The last healthy save is m-10."),
                                    HasSubstr("The check looks at this save alone")));

  clickCell("head/kernel");
  EXPECT_THAT(visibleText(), HasSubstr("The distribution in each save"));
  push("Show the Whole Model");
  EXPECT_EQ(textOf("saveShown"), "m-30");
}

TEST_F(Diagnosing, AMarkersLabelKeepsClearOfTheCurve) {
  ui::LinePlot plot;
  plot.resize(400, 300);
  plot.setSeries({{u"loss"_s, {{0, 2}, {1, 1.08}, {9, 1.08}, {10, 0}}}}, {}, u"Loss"_s);
  plot.show();
  plot.grab();
  const QRectF label = plot.roomForLabel({4, u"first bad"_s}, {});
  EXPECT_LT(label.bottom(), plot.toPixel({4, 1.08}).y());
  EXPECT_FALSE(plot.roomForLabel({4, u"reset"_s}, {label}).intersects(label));
}

}  // namespace
}  // namespace ckptscope::test
