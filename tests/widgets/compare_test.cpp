#include <cmath>
#include <numeric>

#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QTreeWidget>

#include "tests/support/bundle_builder.h"
#include "tests/support/window_driver.h"
#include "widgets/compare/compare_page.h"
#include "widgets/embeddings/color_legend.h"
#include "widgets/embeddings/row_map_plot.h"
#include "widgets/plots/bars_plot.h"
#include "widgets/plots/cell_plot.h"
#include "widgets/plots/heat_map_plot.h"
#include "widgets/plots/histogram_plot.h"
#include "widgets/plots/line_plot.h"
#include "widgets/plots/ridge_plot.h"
#include "widgets/tree/branch_view.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Comparing : public WindowDriver {
 protected:
  void compare(const fs::path& a, const fs::path& b) {
    open(a);
    press(Qt::Key_2, Qt::ControlModifier);
    chooseCheckpoint("B", b.string() + ".index");
  }

  void select(const char* path) {
    QTreeView& view = shown<ui::BranchView>();
    const QModelIndex index = shown<ui::BranchView>().indexOf(path);
    view.scrollTo(index);
    click(*view.viewport(), view.visualRect(index).center());
  }

  void doubleClick(ui::Plot& plot, QPointF point) {
    QTest::mouseDClick(plot.findChild<QWidget*>(), Qt::LeftButton, {},
                       plot.toPixel(point).toPoint());
    settle();
  }

  std::string cellOf(const char* path, int column = 1) const {
    return shown<ui::BranchView>()
        .indexOf(path)
        .siblingAtColumn(column)
        .data()
        .toString()
        .toStdString();
  }

  fs::path tuned(const char* name, float head) const {
    BundleBuilder builder;
    builder.AddFloats("body/a/w", {2, 2}, {1, 2, 3, 4}).AddFloats("body/b/w", {2}, {5, 6});
    return builder.AddFloats("head/w", {2, 2}, {1, 2, head, 4})
        .AddFloats("tail/w", {1}, {head * head})
        .Write(folder / name);
  }
};

TEST_F(Comparing, SaysByChecksumAndThenByBytesThatLayersStayedFrozen) {
  std::vector<std::string> verdicts;
  QObject::connect(&window->comparePage().document(), &ui::CompareDocument::changed, window.get(),
                   [&] {
                     if (window->comparePage().document().compared())
                       verdicts.push_back(textOf("verdict") + " | " + textOf("basis"));
                   });
  compare(tuned("a", 3), tuned("b", 3.5));
  EXPECT_THAT(verdicts,
              ElementsAre(HasSubstr("body has the same checksums | Only the indexes"),
                          HasSubstr("2 of 4 variables changed; body is identical | Every byte")));
  EXPECT_EQ(cellOf("body"), "identical");
  clickTab("Change per layer");
  EXPECT_EQ(shown<ui::BarsPlot>().bars().size(), 4);

  shown<ui::BranchView>().sortByColumn(2, Qt::DescendingOrder);
  EXPECT_EQ(shown<ui::BranchView>().indexOf("tail/w").row(), 0);
  clickButton("Hide unchanged");
  EXPECT_FALSE(shown<ui::BranchView>().indexOf("body").isValid());
  shown<QLineEdit>("Tolerance").setFocus();
  type("0,5");
  EXPECT_THAT(textOf("verdict"), HasSubstr("2 of 4"));
  shown<QLineEdit>("Tolerance").selectAll();
  type("0.5");
  EXPECT_THAT(textOf("verdict"), HasSubstr("1 of 4 variables changed: tail/w"));

  answerFileDialog(folder / "report.csv");
  chooseMenuItem("Export Comparison…");
  EXPECT_THAT(ReadBytes(folder / "report.csv"), HasSubstr(R"("head/w",weight,changed,0.5,)"));
}

TEST_F(Comparing, SortsAnewForAnotherColumnOrTolerance) {
  compare(tuned("a", 3), tuned("b", 3.5));
  auto& view = shown<ui::BranchView>();
  view.sortByColumn(1, Qt::DescendingOrder);
  EXPECT_EQ(view.indexOf("head/w").row(), 0);

  window->comparePage().document().setTolerance(0.5);
  settle();
  EXPECT_EQ(view.indexOf("tail/w").row(), 0);
  EXPECT_EQ(view.indexOf("head/w").row(), 2);

  view.sortByColumn(2, Qt::DescendingOrder);
  EXPECT_EQ(view.indexOf("head/w").row(), 1);
}

TEST_F(Comparing, FiltersByNameTogetherWithWhatDiffers) {
  const auto run = [&](const char* name, float bias) {
    BundleBuilder builder;
    builder.AddFloats("body/kernel", {1}, {1}).AddFloats("body/bias", {1}, {bias});
    return builder.AddFloats("head/kernel", {1}, {bias}).Write(folder / name);
  };
  const auto isShown = [&](const char* path) {
    return shown<ui::BranchView>().indexOf(path).isValid();
  };
  compare(run("a", 1), run("b", 2));
  select("body/bias");
  press(Qt::Key_F, Qt::ControlModifier);
  type("KERNEL");
  press(Qt::Key_Return);
  EXPECT_TRUE(isShown("body/kernel"));
  EXPECT_FALSE(isShown("body/bias"));
  EXPECT_NE(textOf("pairTitle"), "body/bias");

  auto& view = shown<ui::BranchView>();
  view.collapse(view.indexOf("body"));
  window->comparePage().document().setTolerance(0);
  settle();
  EXPECT_FALSE(view.isExpanded(view.indexOf("body")));
  clickButton("Hide unchanged");
  EXPECT_FALSE(isShown("body"));
  EXPECT_TRUE(isShown("head/kernel"));

  chooseCheckpoint("B", run("c", 3).string() + ".index");
  EXPECT_FALSE(isShown("body"));
  press(Qt::Key_F, Qt::ControlModifier);
  press(Qt::Key_Escape);
  EXPECT_EQ(textOf("pairTitle"), "body/bias");
}

TEST_F(Comparing, FindsOneFlippedBit) {
  compare(tuned("a", 3), tuned("b", std::nextafter(3.0F, 4.0F)));
  select("head/w");
  clickTab("Values");
  EXPECT_THAT(rowsOf("Largest changes"), ElementsAre("[1, 0]"));
  EXPECT_EQ(textOf("caption"), "[1, 0] is 3 in A and 3.0000002 in B.");
  clickButton("Swap A and B");
  settle();
  EXPECT_EQ(textOf("caption"), "[1, 0] is 3.0000002 in A and 3 in B.");

  FlipBit(tuned("c", 3).string() + ".data-00000-of-00001", 2);
  chooseCheckpoint("A", folder / "c.index");
  EXPECT_EQ(cellOf("body/a/w"), "unreadable");
}

TEST_F(Comparing, PlotsAVariableAndItsSlots) {
  compare(Fixture("tf1_ctr_run/model.ckpt-50"), Fixture("tf1_ctr_run/model.ckpt-200"));
  clickTab("Change per layer");
  doubleClick(shown<ui::BarsPlot>(), {0.001, 0});
  EXPECT_THAT(textOf("pairTitle"), HasSubstr("deep"));
  select("pos_dense/kernel");
  EXPECT_EQ(shown<ui::LinePlot>().series().size(), 2);
  clickTab("B − A");
  EXPECT_FALSE(shown<ui::HistogramPlot>().histogram().counts.empty());
  clickTab("A against B");
  EXPECT_EQ(shown<ui::CellPlot>().grid().rows(), 96);
  clickTab("Heat map of B − A");
  doubleClick(shown<ui::HeatMapPlot>(), {2, 1});
  EXPECT_THAT(textOf("caption"), HasSubstr("[1, 2] is"));
  clickTab("Optimizer");
  EXPECT_THAT(rowsOf("Slots", 1), ElementsAre("m", "v", "effective step"));
  EXPECT_THAT(rowsOf("Slots", 4), Contains("after 50 and 200 steps"));
  EXPECT_FALSE(shown<ui::LinePlot>("Slot by row").series().back().points.empty());
  std::vector<double> counted;
  for (const auto* plot : window->findChildren<ui::LinePlot*>()) {
    if (!plot->isVisible() || plot->accessibleName() != u"Slot distribution") continue;
    for (const ui::LinePlot::Series& side : plot->series())
      counted.push_back(std::accumulate(side.points.begin(), side.points.end(), QPointF()).y());
  }
  EXPECT_THAT(counted, AllOf(testing::SizeIs(6), testing::Each(testing::Gt(0))));
}

TEST_F(Comparing, NeverPassesABlowUpOffAsNoChange) {
  compare(Fixture("tf1_ctr_diverged/model.ckpt-100"), Fixture("tf1_ctr_diverged/model.ckpt-200"));
  EXPECT_THAT(textOf("verdict"), HasSubstr("27 changed to or from NaN or infinity"));
  EXPECT_EQ(cellOf("pos_dense", 2), "not finite");
  clickTab("Optimizer");
  EXPECT_THAT(rowsOf("Slots", 4), Not(Contains(HasSubstr("reset"))));
  answerFileDialog(folder / "report.csv");
  chooseMenuItem("Export Comparison…");
  EXPECT_THAT(ReadBytes(folder / "report.csv"),
              HasSubstr("pos_dense/kernel\",weight,changed,,,,,,,12\n"));
}

TEST_F(Comparing, ShowsWhatIsNotFiniteFirstAndDoesNotCallAStartAtZeroInfinite) {
  const auto save = [&](const char* name, float bias, float cell) {
    BundleBuilder builder;
    builder.AddFloats("bias", {2}, {0, bias}).AddFloats("emb", {3, 1}, {1, cell, 3 + bias});
    builder.AddFloats("one", {2}, {1, 2}).AddFloats("two", {3}, {1, 2, 3});
    for (const std::string weight : {"a", "b"}) {
      builder.AddFloats(weight, {1}, {1}).AddFloats(weight + "/Adam_1", {1}, {1});
      builder.AddFloats(weight + "/Adam", {1}, {weight == "b" ? cell : 1});
    }
    return builder.AddFloats("beta1_power", {}, {0.5})
        .AddFloats("beta2_power", {}, {0.9F})
        .Write(folder / name);
  };
  compare(save("a", 0, 2), save("b", 1, NAN));
  EXPECT_THAT(textOf("verdict"),
              HasSubstr("2 changed to or from NaN or infinity; two and 1 more are identical"));
  EXPECT_EQ(cellOf("bias", 2), "from zero");
  clickTab("Optimizer");
  EXPECT_EQ(rowsOf("Slots").front(), "b");

  select("emb");
  clickTab("Rows");
  EXPECT_THAT(rowsOf("Rows"), ElementsAre("1", "2", "0"));
}

TEST_F(Comparing, WarnsWhenRowsOfOneNumberHaveOtherLabels) {
  const fs::path other = folder.CopyOf(Fixture("words/baseline"));
  const std::string words = ReadBytes(other / "words.tsv");
  WriteBytes(other / "words.tsv", "x" + words);
  open(Fixture("words/baseline/model.ckpt-100"));
  window->comparePage().document().setPath(1, other);
  press(Qt::Key_2, Qt::ControlModifier);
  window->select("encoder/embedding");
  clickTab("Rows");
  EXPECT_THAT(visibleText(), HasSubstr("give them different labels"));
}

TEST_F(Comparing, OffersRenames) {
  compare(Fixture("warm_start/source"), Fixture("warm_start/targets/renamed/model.ckpt-0"));
  EXPECT_EQ(cellOf("tower"), "only in B");
  Q_EMIT shown<QPushButton>("Renames").menu()->aboutToShow();
  chooseMenuItem("model → tower (suggested for 13 variables)");
  EXPECT_EQ(cellOf("model/head/kernel/v"), "changed");
  EXPECT_FALSE(shown<ui::BranchView>().indexOf("tower").isValid());
}

TEST_F(Comparing, TellsWhatStageTwoDidToTheEmbeddings) {
  compare(Fixture("keyed/baseline"), Fixture("keyed/stage2/model.ckpt-600"));
  select("feature_processing/imei_embedding/embedding_weights");
  clickTab("Rows");
  EXPECT_THAT(textOf("driftSummary"), HasSubstr("1,769 ids kept, 561 added and 1,231 removed"));
  EXPECT_EQ(rowsOf("Rows").front(), "1360086121");
  EXPECT_THAT(rowsOf("Rows", "m in B"), Not(Contains("")));
  EXPECT_THAT(textOf("explanation"), HasSubstr("Frequency in B ≥"));
  auto& list = shown<QTreeView>("Rows");
  click(*list.viewport(), {10, 5});
  EXPECT_EQ(rowsOf("Neighbours").size(), 10);
  EXPECT_EQ(shown<ui::RowMapPlot>().marks().current.size(), 1);
  chooseOption("Colour rows by", "Presence");
  click(shown<ui::ColorLegend>(), shown<ui::ColorLegend>().rectOf(1).center());
  EXPECT_THAT(textOf("selection"), testing::StartsWith("1,231 of 3,561 rows"));
  EXPECT_THAT(rowsOf("Rows", "m in B"), testing::Each(""));
  for (int page = 0; page < 3; ++page) {
    list.scrollToBottom();
    settle();
  }
  EXPECT_EQ(rowsOf("Rows").size(), 1231);
}

TEST_F(Comparing, AlignsARotatedRunAndJoinsByToken) {
  const auto save = [&](const char* name, const std::vector<float>& rows) {
    return BundleBuilder()
        .AddFloats("w", {4, 2}, rows)
        .AddFloats("frozen", {2, 2}, {1, 2, 3, 4})
        .Write(folder / name);
  };
  compare(save("a", {1, 0, 2, 1, -1, 3, 0, -2}), save("b", {0, 1, -1, 2, -3, -1, 2, 0}));
  select("w");
  clickTab("Rows");
  EXPECT_THAT(visibleText(),
              AllOf(HasSubstr(", mean cosine 1."), HasSubstr("neighbour overlap: 100%"),
                    HasSubstr("B is rotated onto A")));
  push("Align B to A");
  EXPECT_THAT(visibleText(), HasSubstr("rotated against each other"));

  select("frozen");
  push("Align B to A");
  EXPECT_TRUE(shownButton("Align B to A").isChecked());
  select("w");
  EXPECT_FALSE(shownButton("Align B to A").isChecked());

  WriteBytes(folder / "a.txt", "ash\nelm\nfir\noak\n");
  WriteBytes(folder / "b.txt", "elm\nash\nyew\n");
  answerFileDialogs({folder / "a.txt", folder / "b.txt"});
  clickButton("Join by Token…");
  settle();
  EXPECT_THAT(textOf("driftSummary"), HasSubstr("2 rows kept, 2 added and 2 removed"));
  EXPECT_THAT(rowsOf("Rows", "Label"), testing::IsSupersetOf({"elm", "oak", "yew"}));
}

class Following : public Comparing {};

TEST_F(Following, TellsWhenAndWhereARunBlewUp) {
  open(Fixture("tf1_ctr_diverged"));
  press(Qt::Key_3, Qt::ControlModifier);
  EXPECT_EQ(textOf("verdict"),
            "The first bad save is model.ckpt-150: pos_dense/kernel diverged first");
  EXPECT_EQ(cellOf("pos_dense"), "150");
  EXPECT_EQ(cellOf("deep"), "200");
  press(Qt::Key_F, Qt::ControlModifier);
  type("pos_");
  press(Qt::Key_Return);
  EXPECT_EQ(cellOf("pos_dense"), "150");
  EXPECT_FALSE(shown<ui::BranchView>().indexOf("deep").isValid());
  press(Qt::Key_Escape);
  clickTab("Layers by save");
  const ui::CellPlot::Grid& map = shown<ui::CellPlot>().grid();
  const int lastLayer = map.rows() - 1;
  EXPECT_TRUE(std::isnan(map.cells[(lastLayer * 4) + 2].value()));
  EXPECT_GT(map.cells[2].value(), 0);

  doubleClick(shown<ui::CellPlot>(), {2.0, 1.0 * lastLayer});
  EXPECT_EQ(textOf("pairTitle"), "pos_dense");
  EXPECT_THAT(shown<QPushButton>("A").text().toStdString(), HasSubstr("ckpt-100"));

  press(Qt::Key_3, Qt::ControlModifier);
  select("pos_dense/kernel");
  chooseCheckpoint("Second run", Fixture("tf1_ctr_run/checkpoint"));
  EXPECT_EQ(shown<ui::LinePlot>("Norm").series().size(), 2);
  EXPECT_TRUE(shown<ui::RidgePlot>().ridges().back().sketches[1]);
  doubleClick(shown<ui::RidgePlot>(), {0, 1});
  EXPECT_EQ(textOf("title"), "pos_dense/kernel");
  EXPECT_EQ(session.save()->address.name(), "model.ckpt-100");
}

TEST_F(Following, FollowsALiveRun) {
  open(tuned("m-1", 1));
  press(Qt::Key_3, Qt::ControlModifier);
  tuned("m-2", 2);
  fs::resize_file(tuned("m-3", 3).string() + ".data-00000-of-00001", 3);
  EXPECT_TRUE(waitFor([&] {
    return rowsOf("Saves", 1) == std::vector<std::string>{"finite", "finite", "file cut short"};
  }));
  tuned("m-3", NAN);
  fs::remove(folder / "m-1.index");
  EXPECT_TRUE(waitFor([&] { return textOf("verdict").starts_with("The first bad save is m-3"); }));
  EXPECT_THAT(rowsOf("Saves"), ElementsAre("m-2", "m-3"));

  auto& saves = shown<QTreeWidget>("Saves");
  click(*saves.viewport(), saves.visualItemRect(saves.topLevelItem(1)).center());
  click(shown<QPushButton>("Compare saves"));
  EXPECT_THAT(textOf("verdict"), HasSubstr("2 of 4 variables changed"));
}

}  // namespace
}  // namespace ckptscope::test
