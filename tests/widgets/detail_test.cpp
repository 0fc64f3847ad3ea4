#include <cmath>
#include <numeric>

#include <QClipboard>
#include <QDoubleSpinBox>
#include <QPlainTextEdit>
#include <QScrollBar>

#include "tests/support/bundle_builder.h"
#include "tests/support/window_driver.h"
#include "widgets/common/controls.h"
#include "widgets/common/text.h"
#include "widgets/grid/value_grid.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/heat_map_plot.h"
#include "widgets/plots/histogram_plot.h"
#include "widgets/plots/norms_plot.h"
#include "widgets/plots/parts/squarify.h"
#include "widgets/plots/spread_plot.h"
#include "widgets/plots/treemap.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Detail : public WindowDriver {
 protected:
  void openFloats(const Shape& shape, const std::vector<float>& values) {
    open(BundleBuilder().AddFloats("t", shape, values).Write(folder / "m"));
    jumpTo("t");
  }

  void goTo(const char* index) {
    QTest::keyClick(window.get(), Qt::Key_G, Qt::ControlModifier);
    QTest::keyClicks(window->focusWidget(), QString::fromUtf8(index));
    QTest::keyClick(window->focusWidget(), Qt::Key_Return);
  }

  static void zoomAt(ui::Plot& plot, QPointF point, int notches) {
    QWidget* canvas = plot.childAt(plot.dataRect().center());
    for (int i = 0; i < notches; ++i) {
      QWheelEvent wheel(plot.toPixel(point), {}, {}, {0, 120}, {}, {}, Qt::NoScrollPhase, false);
      QCoreApplication::sendEvent(canvas, &wheel);
    }
  }

  void doubleClickAt(ui::Plot& plot, QPointF point) {
    QTest::mouseDClick(plot.childAt(plot.dataRect().center()), Qt::LeftButton, {},
                       plot.toPixel(point).toPoint());
    settle();
  }

  void exportPlotTo(const fs::path& path) {
    answerFileDialog(path);
    chooseMenuItem("Export Plot…");
  }
};

int countPixels(const QImage& image, const QColor& color) {
  int count = 0;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) count += image.pixel(x, y) == color.rgb() ? 1 : 0;
  }
  return count;
}

std::vector<float> counting(size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

TEST_F(Detail, ShowsFiguresRoundedAndExactOnHover) {
  openFloats({2, 2}, {0, 1.23456F, NAN, 2});
  EXPECT_THAT(textOf("facts"), HasSubstr("float32 [2, 2] · 16 B"));
  EXPECT_EQ(textOf("Median"), "1.235");
  EXPECT_EQ(textOf("Zeros"), "25.0%");
  EXPECT_THAT(shown<QLabel>("Median").toolTip().toStdString(), HasSubstr("1.23456"));
  EXPECT_THAT(visibleText(), HasSubstr("NaN or infinite: 1 of 4 values"));
}

TEST_F(Detail, HistogramSwitchesAxesAndRebinsOnZoom) {
  openFloats({10'000}, counting(10'000));
  auto& plot = shown<ui::HistogramPlot>();
  EXPECT_THAT(textOf("caption"), HasSubstr("10,000 values in 121 bins"));
  EXPECT_GT(plot.view(Qt::Vertical).high, 80);
  clickButton("Log counts");
  EXPECT_LT(plot.view(Qt::Vertical).high, 3);

  zoomAt(plot, {5000, 1}, 8);
  ASSERT_TRUE(waitFor([&] { return plot.histogram().outside > 8000; }));
  clickButton("Reset Zoom");
  EXPECT_EQ(plot.histogram().outside, 0);

  chooseOption("Value axis", 1);
  EXPECT_NEAR(plot.histogram().range.high, 4, 0.01);
  EXPECT_THAT(textOf("caption"), HasSubstr("1 zero or not finite"));
}

TEST_F(Detail, HeatMapShowsOneNaNAmongAMillionAndZoomsToIt) {
  std::vector<float> values = counting(2000 * 500);
  values[(1999 * 500) + 321] = NAN;
  openFloats({2000, 500}, values);
  clickTab("Heat map");
  auto& plot = shown<ui::HeatMapPlot>();
  EXPECT_THAT(textOf("caption"), HasSubstr("most extreme"));
  EXPECT_GE(countPixels(plot.grab().toImage(), ui::Colors(plot.palette()).nan), 6);

  zoomAt(plot, {321, 1200}, 16);
  ASSERT_TRUE(waitFor([&] { return plot.map().IsExact(); }));
  EXPECT_EQ(plot.describe({321, 1200}), QStringList{u"[1200, 321] = 600321"_s});
  doubleClickAt(plot, {321, 1200});
  EXPECT_EQ(textOf("caption"), "[1200, 321] = 600321");
}

TEST_F(Detail, NormsOfRowsAndColumns) {
  openFloats({3, 2}, {3, 4, 0, 0, 4, 0});
  clickTab("Norms");
  EXPECT_EQ(textOf("caption"), "1 row all zero · largest 5, at row 0");
  chooseOption("Norms of", 1);
  EXPECT_EQ(shown<ui::NormsPlot>().describe({1, 1}), (QStringList{u"Column 1"_s, u"Norm 4"_s}));
}

TEST_F(Detail, GridSelectsAndCopiesExactly) {
  openFloats({2, 3}, {0, 0.123456F, 2, 3, 4, 5});
  clickTab("Values");
  auto& grid = shown<ui::ValueGrid>();
  EXPECT_EQ(grid.textOf({0, 1}, Precision::kRounded), u"0.1235"_s);
  click(*grid.viewport(), grid.rectOf({0, 1}).center());
  grid.setFocus();
  press(Qt::Key_End, Qt::ShiftModifier | Qt::ControlModifier);
  press(Qt::Key_C, Qt::ControlModifier);
  EXPECT_EQ(QGuiApplication::clipboard()->text(), u"0.123456\t2\n4\t5"_s);
}

TEST_F(Detail, GridPicksAxesAboveRankTwo) {
  openFloats({2, 3, 4}, counting(24));
  goTo("1, 2, 3");
  settle();
  EXPECT_EQ(textOf("caption"), "[1, 2, 3] = 23");
  auto& grid = shown<ui::ValueGrid>();
  QTest::keyClick(&shown<QDoubleSpinBox>("Position on axis 0"), Qt::Key_Down);
  settle();
  EXPECT_EQ(textOf("caption"), "[0, 2, 3] = 11");
  chooseOption("Row axis", -1);
  EXPECT_EQ(grid.textOf({1, 0}, Precision::kExact), u"20"_s);
  goTo("0, 9");
  EXPECT_THAT(textOf("caption"), HasSubstr("outside axis 1"));
}

TEST_F(Detail, GridReachesRowsBeyondThirtyTwoBits) {
  session.open(
      BundleBuilder().AddSparse("t", DType::kInt8, {int64_t{1} << 36, 2}).Write(folder / "m"));
  ASSERT_TRUE(waitFor([&] { return window->browsePage().select("t"); }));
  goTo("50000000001, 1");
  ASSERT_TRUE(waitFor([&] { return textOf("caption") == "[50000000001, 1] = 0"; }));
  auto& grid = shown<ui::ValueGrid>();
  const int64_t first = grid.visibleRows().start;
  grid.verticalScrollBar()->triggerAction(QScrollBar::SliderSingleStepAdd);
  EXPECT_EQ(grid.visibleRows().start, first + 1);
  QTest::keyClick(&grid, Qt::Key_End, Qt::ControlModifier);
  EXPECT_TRUE(waitFor([&] { return textOf("caption") == "[68719476735, 1] = 0"; }));
}

TEST_F(Detail, ScalarsStringsAndOpaqueValuesGetTheirOwnViews) {
  open(Fixture("tf219_dtypes"));
  const auto value = [&] { return shown<QPlainTextEdit>().toPlainText().toStdString(); };
  jumpTo("scalar/int64");
  EXPECT_EQ(value(), "-7");
  jumpTo("string/items");
  goTo("1,1");
  settle();
  EXPECT_EQ(value(), "line\nbreak");
  press(Qt::Key_Left);
  EXPECT_THAT(value(), HasSubstr("00 ff fe 00"));
  jumpTo("variant");
  EXPECT_THAT(visibleText(), HasSubstr("Values of type variant"));
  jumpTo("empty/int32");
  EXPECT_THAT(visibleText(), HasSubstr("has no values"));
}

TEST_F(Detail, EveryViewCopesWithEveryDType) {
  open(Fixture("tf219_dtypes"));
  for (const TensorInfo& info : session.document()->checkpoint->tensors()) {
    ASSERT_TRUE(window->browsePage().select(info.key));
    for (const Qt::Key view :
         {Qt::Key_1, Qt::Key_2, Qt::Key_3, Qt::Key_4, Qt::Key_6, Qt::Key_7, Qt::Key_9})
      press(view, Qt::AltModifier);
    EXPECT_EQ(textOf("title"), info.key);
  }
}

TEST_F(Detail, OverviewLeadsToWhatIsClicked) {
  open(Fixture("words/baseline"));
  clickTab("Sizes");
  auto& treemap = shown<ui::Treemap>();
  const NodeId scope = session.document()->tree.Find("encoder/dense_1").value();
  const QRectF tile = std::ranges::find(treemap.tiles(), scope, &ui::Treemap::Tile::node)->rect;
  click(treemap, tile.topLeft().toPoint() + QPoint(9, 5));
  EXPECT_EQ(textOf("title"), "encoder/dense_1");
  EXPECT_THAT(textOf("totals"),
              HasSubstr("6 variables · 7,056 values · 28.2 kB · 24.6% of the checkpoint"));

  clickTab("Distributions");
  auto& spread = shown<ui::SpreadPlot>();
  EXPECT_EQ(spread.rowsInView().length, 2);
  EXPECT_THAT(spread.describe({0, 1}).join(u' ').toStdString(),
              AllOf(HasSubstr("kernel"), HasSubstr("Median")));
  doubleClickAt(spread, {0, 1});
  EXPECT_EQ(textOf("title"), "encoder/dense_1/kernel");
}

TEST_F(Detail, ExportsPlotsAsPngAndPdf) {
  openFloats({100}, counting(100));
  exportPlotTo(folder / "plot");
  const QImage image(ui::fromPath(folder / "plot.png"));
  EXPECT_GT(countPixels(image, ui::Colors(window->palette()).data),
            image.width() * image.height() / 3);
  exportPlotTo(folder / "plot.pdf");
  EXPECT_THAT(ReadBytes(folder / "plot.pdf"), testing::StartsWith("%PDF"));
  EXPECT_THAT(shown<ui::HistogramPlot>().exportTo(ui::fromPath(folder / "absent/plot.png")),
              FailsWith("absent/plot.png"));
}

TEST(Squarify, TilesTheAreaInProportion) {
  const std::vector<double> weights = {6, 6, 4, 3, 2, 2, 1};
  const std::vector<QRectF> tiles = ui::squarify(weights, {10, 20, 60, 40});
  for (size_t i = 0; i < weights.size(); ++i) {
    EXPECT_NEAR(tiles[i].width() * tiles[i].height(), 100 * weights[i], 1e-6);
    EXPECT_TRUE(QRectF(9.9, 19.9, 60.2, 40.2).contains(tiles[i]));
    for (size_t j = 0; j < i; ++j)
      EXPECT_FALSE(tiles[i].adjusted(0.01, 0.01, -0.01, -0.01).intersects(tiles[j]));
  }
}

TEST_F(Detail, ATabThatIsNotOfferedLeavesNoGap) {
  QTabWidget tabs;
  for (const QString& title : {u"a"_s, u"b"_s, u"c"_s}) tabs.addTab(new QWidget, title);
  tabs.show();
  for (const int tab : {0, 1, 2}) ui::offerTab(tabs, tabs.widget(tab), true);
  tabs.grab();
  tabs.hide();
  for (const int tab : {0, 1, 2}) ui::offerTab(tabs, tabs.widget(tab), tab != 1);
  tabs.show();
  EXPECT_EQ(tabs.tabBar()->tabRect(2).left(), tabs.tabBar()->tabRect(0).right() + 1);
}

}  // namespace
}  // namespace ckptscope::test
