#include <QHeaderView>
#include <QSlider>

#include "tests/support/catalogue.h"
#include "tests/support/window_driver.h"
#include "widgets/common/text_table.h"
#include "widgets/embeddings/color_legend.h"
#include "widgets/embeddings/density_pane.h"
#include "widgets/embeddings/histogram_pane.h"
#include "widgets/embeddings/row_map_plot.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Exploring : public WindowDriver {
 protected:
  Exploring() {
    Catalogue::WriteLabels(folder / "items.tsv");
    open(Catalogue().Write(folder / "a/m-1"));
    jumpTo("embedding");
  }

  void showMap() {
    clickTab("Map");
    push("Use items.tsv");
  }

  void compareWithMoved() {
    window->comparePage().document().setPath(1,
                                             Catalogue().MoveOneKind().Write(folder / "b/m-1", 60));
    press(Qt::Key_2, Qt::ControlModifier);
  }

  void enter(const char* field, const char* text) {
    fill(field, text);
    QTest::keyClick(&shown<QLineEdit>(field), Qt::Key_Return);
    settle();
  }

  ui::RowMapPlot& map() const { return shown<ui::RowMapPlot>(); }

  // Drags through points in data coordinates.
  void drag(ui::Plot& plot, const QList<QPointF>& points, Qt::KeyboardModifiers keys = {}) {
    QWidget* canvas = plot.childAt(plot.dataRect().center());
    QTest::mousePress(canvas, Qt::LeftButton, keys, plot.toPixel(points.front()).toPoint());
    for (const QPointF& point : points) QTest::mouseMove(canvas, plot.toPixel(point).toPoint());
    QTest::mouseRelease(canvas, Qt::LeftButton, keys, plot.toPixel(points.back()).toPoint());
    settle();
  }

  // The box around the rows of one kind, in A.
  QRectF boxOfKind(int64_t kind) const {
    QPolygonF places;
    for (int64_t row = kind; row < Catalogue::kRows; row += Catalogue::kKinds)
      places << QPointF(map().scene().map->places[0][row].x, map().scene().map->places[0][row].y);
    return places.boundingRect().adjusted(-0.4, -0.4, 0.4, 0.4);
  }
};

TEST_F(Exploring, TheMapIsColouredByTheLabelsAndItsLabelsNeverOverlap) {
  showMap();
  EXPECT_EQ(map().scene().map->method, MapMethod::kUmap);
  EXPECT_EQ(map().picture().rowsInView, 600);
  EXPECT_EQ(map().scene().coloring->title, u"kind"_s);
  const std::vector<ui::RowMapPlot::Label> labels = map().labels();
  EXPECT_THAT(labels, Contains(testing::Field(&ui::RowMapPlot::Label::text, u"kind 3"_s)));
  EXPECT_GT(labels.size(), 6);
  for (const ui::RowMapPlot::Label& label : labels)
    EXPECT_EQ(std::ranges::count_if(
                  labels, [&](const auto& other) { return other.rect.intersects(label.rect); }),
              1);
  chooseOption("Colour rows by", "Training");
  EXPECT_EQ(map().scene().coloring->groups.at(2).rows, 60);
  chooseOption("Map by", "PCA");
  EXPECT_EQ(map().scene().map->method, MapMethod::kPca);
}

TEST_F(Exploring, SearchLassoLegendAndBrushSelectRows) {
  showMap();
  enter("Search rows", "ITEM 59");
  EXPECT_THAT(textOf("selection"), StartsWith("11 of 600 rows"));
  answerFileDialog(folder / "found.csv");
  push("Export Rows…");
  EXPECT_EQ(std::ranges::count(ReadBytes(folder / "found.csv"), '\n'), 12);

  drag(map(), QPolygonF(boxOfKind(2)), Qt::ShiftModifier);
  EXPECT_THAT(rowsOf("Rows", "kind"), testing::AllOf(testing::SizeIs(100), Each("kind 2")));
  click(shown<ui::ColorLegend>(), shown<ui::ColorLegend>().rectOf(5).center());
  EXPECT_THAT(rowsOf("Rows", "kind"), testing::AllOf(testing::SizeIs(100), Each("kind 5")));

  clickTab("Histogram");
  chooseOption("Histogram of", "clicks");
  drag(shown<ui::BrushPlot>(), {{90.5, 1}, {101, 1}});
  EXPECT_THAT(textOf("selection"), StartsWith("59 of 600 rows"));
  clickTab("Density");
  EXPECT_EQ(shown<ui::DottedCellPlot>().dots().size(), 47);  // Some rows share a cell.
  push("Clear the Selection");
  EXPECT_THAT(textOf("selection"), StartsWith("600 rows · mean norm 1.0"));
}

TEST_F(Exploring, CompareKeepsTheLabelsAndSaysWhy) {
  showMap();
  compareWithMoved();
  EXPECT_THAT(textOf("explanation"),
              HasSubstr("kind = kind 1 (16.7% of rows); they moved towards kind 4"));
  EXPECT_EQ(map().marks().arrows.size(), 24);
  const auto placeOf = [&](int64_t row) {
    return QPointF(map().scene().placeOf(row).x, map().scene().placeOf(row).y);
  };
  const QPointF unmoved = placeOf(0);
  EXPECT_TRUE(boxOfKind(1).contains(placeOf(1)));
  QTest::keyClick(&shown<QSlider>("From A to B"), Qt::Key_End);
  settle();
  EXPECT_TRUE(boxOfKind(4).adjusted(-1, -1, 1, 1).contains(placeOf(1)));
  EXPECT_EQ(placeOf(0), unmoved);

  shown<QTreeView>("Rows").header()->setSortIndicator(4, Qt::DescendingOrder);
  settle();
  EXPECT_EQ(rowsOf("Rows", "clicks").front(), "100");
  clickTab("Groups");
  ASSERT_THAT(rowsOf("Groups", "Stale in B"), testing::SizeIs(6));
  EXPECT_EQ(rowsOf("Groups").front(), "kind 1");
  EXPECT_THAT(rowsOf("Groups", "Never trained in A"), Each("10.0%"));
  EXPECT_THAT(rowsOf("Groups", "Stale in A"), Each("0%"));
  EXPECT_THAT(rowsOf("Groups", "Stale in B"), Each("10.0%"));
  clickTab("Density");
  chooseOption("Across", "v in A");
  chooseOption("Up", "v in B");
  EXPECT_TRUE(shown<ui::DottedCellPlot>().grid().hasDiagonal);
}

TEST_F(Exploring, EachRunTakesItsOwnVocabularyAndJoinsByIt) {
  std::array<std::string, 2> tokens;
  for (int row = 0; row < Catalogue::kRows; ++row) {
    tokens[0] += fmt::format("t{}\n", row);
    tokens[1] += fmt::format("t{}\n", row + 6);
  }
  WriteBytes(folder / "a/vocab.txt", tokens[0]);
  WriteBytes(folder / "b/vocab.txt", tokens[1]);
  compareWithMoved();
  push("Use vocab.txt");
  EXPECT_THAT(visibleText(), HasSubstr("give them different labels"));
  push("Join by Token");
  EXPECT_THAT(textOf("driftSummary"), StartsWith("594 rows kept, 6 added and 6 removed"));
  // Other labels do not change the join.
  answerFileDialogs({Catalogue::WriteLabels(folder / "other.tsv")});
  push("Labels…");
  EXPECT_THAT(textOf("driftSummary"), StartsWith("594 rows kept"));
}

TEST_F(Exploring, TheMapFillsTheWindowUntilEscape) {
  showMap();
  const int width = map().width();
  push("Fill the Window");
  EXPECT_FALSE(tree().isVisible());
  EXPECT_GT(map().width(), 1.5 * width);
  press(Qt::Key_Escape);
  EXPECT_TRUE(tree().isVisible());
  push("Fill the Window");
  press(Qt::Key_3, Qt::ControlModifier);
  EXPECT_TRUE(shown<ui::TextTable>("Saves").isVisible());
  press(Qt::Key_1, Qt::ControlModifier);
  EXPECT_TRUE(tree().isVisible());
}

TEST_F(Exploring, CancellingUmapLeavesPca) {
  showMap();
  chooseOption("Map by", "PCA");
  jumpTo("embedding/m");
  QTest::keyClick(&shown<QComboBox>("Map by"), Qt::Key_Up);
  clickButton("Cancel UMAP");
  settle();
  EXPECT_EQ(map().scene().map->method, MapMethod::kPca);
  EXPECT_EQ(shown<QComboBox>("Map by").currentText(), u"PCA"_s);
}

TEST_F(Exploring, TheRowsTabFindsPartOfALabel) {
  clickTab("Rows");
  push("Use items.tsv");
  enter("Look up", "Kind 3");
  EXPECT_THAT(textOf("caption"), StartsWith("1 to 100 of 100 matching rows"));
  EXPECT_EQ(rowsOf("Rows", 1).at(1), "<i>item 9");
}

TEST_F(Exploring, HistoryFollowsTheRowsThatWereChosen) {
  Catalogue().Move(77, 0).Write(folder / "a/m-2");
  showMap();
  enter("Search rows", "item 77");
  press(Qt::Key_3, Qt::ControlModifier);
  clickTab("Rows");
  const auto& plot = shown<ui::LinePlot>("Followed rows");
  EXPECT_EQ(plot.series().at(0).name, u"<i>item 77"_s);
  EXPECT_NEAR(plot.series().at(0).points.at(1).y(), 0.9 * std::sqrt(2), 1e-6);
  enter("Rows to follow", "5, <i>item 6");
  EXPECT_THAT(plot.series().at(1).points, ElementsAre(QPointF(1, 0), QPointF(2, 0)));
}

}  // namespace
}  // namespace ckptscope::test
