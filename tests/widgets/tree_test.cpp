#include <QClipboard>
#include <QHeaderView>
#include <QTextDocument>

#include "tests/support/bundle_builder.h"
#include "tests/support/window_driver.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using ui::Column;

class Tree : public WindowDriver {
 protected:
  Tree() {
    BundleBuilder builder;
    builder.AddFloats("layer_10/bias", {2}, {-4, 4}).AddFloats("layer_10/kernel", {1, 2}, {0, 2});
    builder.AddFloats("layer_2/bias", {2}, {-2, 2})
        .AddFloats("layer_2/kernel", {2, 2}, {0, 6, 0, 6});
    builder.AddFloats("layer_2/kernel/Adam", {2, 2}, {0, 0, 0, 0})
        .Add("step", DType::kInt8, {}, "\7");
    open(builder.Write(folder / "m"));
  }

  void clickHeader(Column column) {
    QHeaderView& header = *tree().header();
    click(*header.viewport(), {header.sectionViewportPosition(static_cast<int>(column)) + 15, 8});
  }

  void filterBy(const char* text) {
    press(Qt::Key_F, Qt::ControlModifier);
    type(text);
    press(Qt::Key_Return);
  }
};

TEST_F(Tree, ShowsNamesInNaturalOrderWithTotalsAndStatistics) {
  EXPECT_THAT(rows(),
              ElementsAre("layer_2", "bias", "kernel", "layer_10", "bias", "kernel", "step"));
  EXPECT_THAT(rows(Column::Shape),
              ElementsAre("2 weights", "2", "2×2", "2 weights", "2", "1×2", "scalar"));
  EXPECT_THAT(rows(Column::Size), ElementsAre("40 B", "8 B", "16 B", "16 B", "8 B", "8 B", "1 B"));
  EXPECT_THAT(rows(Column::Std), ElementsAre("3.055", "2", "3", "2.958", "4", "1", ""));
  press(Qt::Key_BracketRight, Qt::ControlModifier);
  EXPECT_THAT(rows(Column::Spread), Contains("all 0"));
  press(Qt::Key_BracketLeft, Qt::ControlModifier);
  EXPECT_THAT(rows(), ElementsAre("layer_2", "layer_10", "step"));
}

TEST_F(Tree, SortsByAColumnAsTreeAndFlat) {
  clickHeader(Column::Size);
  EXPECT_EQ(rows().front(), "step");
  clickButton("Flat List");
  clickHeader(Column::Std);
  clickHeader(Column::Std);
  EXPECT_THAT(rows(), ElementsAre("layer_10/bias", "layer_2/kernel", "layer_2/bias",
                                  "layer_10/kernel", "layer_2/kernel/m", "step"));
}

TEST_F(Tree, FiltersByTextWhileTypingAndEscClears) {
  click(*tree().viewport(), tree().visualRect(row("step")).center());
  press(Qt::Key_F, Qt::ControlModifier);
  type("2/KERN");
  ASSERT_TRUE(waitFor([&] { return textOf("matchCount") == "2 of 6"; }));
  EXPECT_THAT(rows(), ElementsAre("layer_2", "kernel", "m"));
  press(Qt::Key_Escape);
  EXPECT_EQ(rows().size(), 7);
  EXPECT_TRUE(tree().selectionModel()->isSelected(row("step")));
}

TEST_F(Tree, FiltersByRegexAndExplainsABadOne) {
  filterBy("bias$");
  EXPECT_EQ(textOf("matchCount"), "0 of 6");
  press(Qt::Key_R, Qt::AltModifier);
  EXPECT_EQ(textOf("matchCount"), "2 of 6");
  filterBy("bias(");
  EXPECT_THAT(visibleText(), HasSubstr("parenthesis"));
  EXPECT_EQ(textOf("matchCount"), "2 of 6");
}

TEST_F(Tree, ArrowKeysLeadFromTheFilterToTheRows) {
  filterBy("step");
  press(Qt::Key_Down);
  EXPECT_EQ(textOf("title"), "step");
}

TEST_F(Tree, JumpRevealsWhatIsFilteredOutOrFolded) {
  filterBy("step");
  jumpTo("kernel/m");
  EXPECT_EQ(textOf("title"), "layer_2/kernel/m");
  EXPECT_THAT(rows(), Contains("m"));
  press(Qt::Key_Up, Qt::AltModifier);
  EXPECT_EQ(textOf("title"), "layer_2/kernel");
  press(Qt::Key_Escape);
  EXPECT_EQ(textOf("title"), "The whole checkpoint");
}

TEST_F(Tree, ExpandsMoreScopesThanItOpensAtOnce) {
  BundleBuilder builder;
  for (int i = 0; i < 9000; ++i) {
    for (const char* name : {"/a", "/b"})
      builder.AddFloats("g" + std::to_string(i / 100) + "/s" + std::to_string(i) + name, {}, {1});
  }
  withoutModelTesters();
  open(builder.Write(folder / "wide"));
  EXPECT_FALSE(tree().isExpanded(row("g89/s8999")));
  chooseMenuItem("Expand All");
  EXPECT_TRUE(waitFor([&] { return tree().isExpanded(row("g89/s8999")); }));
  clickHeader(Column::Size);
  EXPECT_TRUE(waitFor([&] { return tree().isExpanded(row("g89/s8999")); }));
}

TEST_F(Tree, OddNamesStayTextAndCopyWhole) {
  open(Fixture("tf1_odd_names"));
  EXPECT_THAT(rows(), testing::IsSupersetOf({"<b>&amp;", R"(line\nbreak)"}));
  QTextDocument toolTip;
  toolTip.setHtml(row("<b>&amp;").data(Qt::ToolTipRole).toString());
  EXPECT_EQ(toolTip.toPlainText().section(u'\n', 0, 0), u"<b>&amp;"_s);
  jumpTo("line");
  press(Qt::Key_C, Qt::ControlModifier);
  EXPECT_EQ(QGuiApplication::clipboard()->text(), u"line\nbreak"_s);
}

}  // namespace
}  // namespace ckptscope::test
