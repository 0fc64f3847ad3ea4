#include <QAbstractButton>
#include <QClipboard>
#include <QComboBox>
#include <QDropEvent>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTreeWidget>

#include "tests/support/bundle_builder.h"
#include "tests/support/plans.h"
#include "tests/support/window_driver.h"
#include "widgets/common/text.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/checkpoint_button.h"
#include "widgets/warmstart/plan_tree.h"
#include "widgets/warmstart/warm_start_page.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kStory = "vars_to_warm_start = ['^((?!Adam)(?!pos_dense).)*$']";

class WarmStart : public WindowDriver {
 protected:
  void start(const fs::path& from, const fs::path& into = {}) {
    open(from);
    press(Qt::Key_4, Qt::ControlModifier);
    clickTab("Rules");
    if (!into.empty()) chooseCheckpoint("Target", into.string() + ".index");
  }

  void choosePreset(const char* title) {
    Q_EMIT shownButton("Presets").findChild<QMenu*>()->aboutToShow();
    chooseMenuItem(title);
  }

  void paste(const char* text) {
    QGuiApplication::clipboard()->setText(QString::fromUtf8(text));
    target().setFocus();
    press(Qt::Key_V, Qt::ControlModifier);
  }

  void toggle(ui::PlanTree& tree, const char* path) {
    tree.scrollTo(tree.indexOf(path));
    const QRect cell = tree.visualRect(tree.indexOf(path));
    click(*tree.viewport(), {cell.left() + 10, cell.center().y()});
  }

  void drag(const char* from, const char* to) {
    const std::unique_ptr<QMimeData> data(source().model()->mimeData({source().indexOf(from)}));
    target().scrollTo(target().indexOf(to));
    const QPoint place = target().visualRect(target().indexOf(to)).center();
    QDragEnterEvent enter(place, Qt::CopyAction, data.get(), Qt::LeftButton, {});
    ASSERT_TRUE(target().viewport()->rect().contains(place));
    QDropEvent drop(place, Qt::CopyAction, data.get(), Qt::LeftButton, {});
    QCoreApplication::sendEvent(target().viewport(), &enter);
    QCoreApplication::sendEvent(target().viewport(), &drop);
    settle();
  }

  void exportTo(const fs::path& path) {
    clickTab("Export");
    answerFileDialog(path);
    push("Export…");
  }

  ui::PlanTree& source() const { return shown<ui::PlanTree>("Source variables"); }
  ui::PlanTree& target() const { return shown<ui::PlanTree>("Target variables"); }
  std::string stateOf(const char* path) const {
    return target().indexOf(path).siblingAtColumn(2).data().toString().toStdString();
  }
  int boxOf(const char* path) const {
    return target().indexOf(path).data(Qt::CheckStateRole).toInt();
  }
  std::string preview() const {
    return shown<QPlainTextEdit>("Preview").toPlainText().toStdString();
  }
};

TEST_F(WarmStart, TakesTheStoryFromPasteToExportedCode) {
  start(TrainedSource(), FreshTarget("same"));
  paste(kStory);
  EXPECT_THAT(textOf("reading"), HasSubstr("all global variables"));
  EXPECT_THAT(textOf("verdict"), HasSubstr("11 of 13"));
  EXPECT_EQ(stateOf("model/pos_dense"), "fresh");
  EXPECT_EQ(stateOf("beta1_power"), "loaded");
  EXPECT_THAT(visibleText(), AllOf(HasSubstr("beta1_power and beta2_power without Adam's moments"),
                                   HasSubstr("up to 6.6"), HasSubstr("starts at step 200")));

  push("Start the optimizer fresh");
  push("Reset the step");
  EXPECT_THAT(visibleText(), Not(HasSubstr("This restores")));
  shown<QPlainTextEdit>("Settings").appendPlainText(u"# A correction keeps the fixes."_s);
  settle();
  EXPECT_EQ(stateOf("global_step"), "fresh");

  exportTo(folder / "warm.py");
  EXPECT_THAT(preview(), HasSubstr(R"py("model/(?!pos_dense/)(?!.*/(Adam|Adam_1):0$)")py"));
  EXPECT_EQ(ReadBytes(folder / "warm.py"), preview());
  push("Copy");
  EXPECT_EQ(QGuiApplication::clipboard()->text().toStdString(), preview());
}

TEST_F(WarmStart, DropsTheFixesOfSettingsThatAreTypedOver) {
  start(TrainedSource(), FreshTarget("same"));
  paste("['model/.*', 'global_step']");
  push("Reset the step");
  EXPECT_THAT(textOf("reading"), HasSubstr("override these settings"));
  shown<QPlainTextEdit>("Settings").setFocus();
  shown<QPlainTextEdit>("Settings").selectAll();
  type("['.*']");
  EXPECT_EQ(stateOf("global_step"), "loaded");
  EXPECT_THAT(textOf("reading"), Not(HasSubstr("override these settings")));
}

TEST_F(WarmStart, AuditsTheEarliestSaveOfAFolder) {
  start(Fixture("words/baseline/model.ckpt-100"));
  clickTab("Did It Work?");
  Q_EMIT shown<ui::CheckpointButton>("First save").chosen(Fixture("words/baseline"));
  settle();
  EXPECT_EQ(shown<ui::CheckpointButton>("First save").text(), u"baseline/model.ckpt-100"_s);
  EXPECT_THAT(textOf("auditSummary"),
              HasSubstr("0 close, 0 different and 0 absent from the source"));
}

TEST_F(WarmStart, TakesTheStoryWithTablesToACheckpoint) {
  start(Fixture("keyed/baseline"));
  paste(kStory);
  EXPECT_EQ(stateOf("feature_processing"), "loaded");
  clickTab("Rules");
  shown<QSpinBox>("Steps to live").setValue(200);
  clickTab("Export");
  EXPECT_THAT(visibleText(), AllOf(HasSubstr("without their slots"), HasSubstr("has no versions"),
                                   HasSubstr("untested in DeepRec")));
  EXPECT_THAT(preview(), HasSubstr("# Untested in DeepRec."));

  for (const char* remedy :
       {"Start the optimizer fresh", "Reset the step", "Write fresh slot rows"})
    push(remedy);
  EXPECT_THAT(visibleText(), Not(HasSubstr("without their slots")));
  EXPECT_THAT(preview(), HasSubstr("left out  pos_dense/kernel"));
  exportTo(folder / "model.ckpt-0.index");
  const auto written = Open(folder.path());
  const std::string table = "feature_processing/item_embedding/embedding_weights";
  EXPECT_EQ(ValuesOf(*written, table + "/Adam-keys"),
            ValuesOf(*Open(Fixture("keyed/baseline")), table + "-keys"));
  EXPECT_THAT(ValuesOf(*written, table + "/Adam-values"), Each("0"));

  clickTab("Did It Work?");
  chooseCheckpoint("First save", folder / "model.ckpt-0.index");
  EXPECT_THAT(textOf("auditSummary"),
              AllOf(HasSubstr("8 copied exactly"), HasSubstr("as planned")));
  chooseCheckpoint("First save", Fixture("keyed/baseline/checkpoint"));
  EXPECT_THAT(textOf("auditSummary"), HasSubstr("did not match the plan"));
}

TEST_F(WarmStart, TicksAndPatternsFormOneUndoableList) {
  start(TrainedSource());
  toggle(target(), "model/batch_norm");
  EXPECT_EQ(stateOf("model/batch_norm/moving_mean"), "fresh");
  toggle(source(), "model/dense/bias");
  EXPECT_EQ(boxOf("model/dense"), Qt::PartiallyChecked);

  press(Qt::Key_F, Qt::ControlModifier);
  type("dense_1|(head");
  EXPECT_THAT(textOf("patternCount"), HasSubstr("not a valid pattern"));
  type(")");
  EXPECT_THAT(textOf("patternCount"), HasSubstr("Matches 4 variables"));
  EXPECT_TRUE(target().indexOf("model/head/bias").data(Qt::BackgroundRole).isValid());
  EXPECT_FALSE(target().indexOf("model/dense/bias").data(Qt::BackgroundRole).isValid());
  push("Exclude");
  EXPECT_THAT(rowsOf("Rules"),
              ElementsAre("Load all weights", "Leave out model/batch_norm",
                          "Leave out model/dense/bias", "Leave out what matches dense_1|(head)"));
  chooseOption("Optimizer", 1);
  EXPECT_EQ(stateOf("model/embedding"), "loaded with slots");
  chooseOption("Source filter", 2);
  EXPECT_TRUE(source().indexOf("model/head").isValid());
  EXPECT_FALSE(source().indexOf("model/embedding").isValid());

  auto& rules = shown<QTreeWidget>("Rules");
  rules.setCurrentItem(rules.topLevelItem(1));
  push("Move Rule Up");
  EXPECT_EQ(stateOf("model/batch_norm"), "loaded");
  target().setFocus();
  for (int i = 0; i < 5; ++i) press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_THAT(textOf("verdict"), HasSubstr("13 of 13"));
  EXPECT_EQ(textOf("planName"), "New plan");
}

TEST_F(WarmStart, WarnsOfADamagedSource) {
  start(Fixture("keyed/broken_slots"));
  EXPECT_TRUE(
      waitFor([&] { return visibleText().find("The source has 4 errors") != std::string::npos; }));
}

TEST_F(WarmStart, ListsConflictsBeforeTheWarningsOfTheSource) {
  start(SamplePath("transformer"), SamplePath("new_task") / "model.ckpt-0");
  EXPECT_TRUE(waitFor([&] {
    const std::string text = visibleText();
    const size_t warnings = text.find("The source has 3 warnings");
    return warnings != std::string::npos && text.find("The source has nothing for") < warnings;
  }));
}

TEST_F(WarmStart, ReadsAReplacedSourceAgainOnReload) {
  const auto write = [&](const char* key) {
    return BundleBuilder().AddFloats("w", {1}, {1}).AddFloats(key, {1}, {1}).Write(folder / "m");
  };
  open(write("old"));
  press(Qt::Key_4, Qt::ControlModifier);

  window->warmStartPage().document().edit(u"Clear"_s, [](Plan& plan) { plan.rules.clear(); });
  press(Qt::Key_1, Qt::ControlModifier);
  write("new");
  press(Qt::Key_F5);
  press(Qt::Key_4, Qt::ControlModifier);
  EXPECT_EQ(stateOf("new"), "fresh");
}

TEST_F(WarmStart, HasPresets) {
  start(TrainedSource(), FreshTarget("head5"));
  EXPECT_EQ(stateOf("model/head/kernel"), "source is 4×3");
  choosePreset("All Compatible");
  EXPECT_THAT(textOf("verdict"), HasSubstr("11 of 13"));
  choosePreset("Everything");
  EXPECT_THAT(textOf("verdict"), HasSubstr("6 variables in conflict"));
  choosePreset("model/head");
  EXPECT_THAT(rowsOf("Rules"), ElementsAre("Load all weights", "Leave out model/head"));
  EXPECT_EQ(stateOf("global_step"), "fresh");
}

TEST_F(WarmStart, RenamesBySuggestionDragAndPattern) {
  start(TrainedSource(), FreshTarget("renamed"));
  EXPECT_EQ(stateOf("tower/embedding"), "not in the source");
  push("Accept the rename");
  EXPECT_EQ(stateOf("tower/embedding"), "loaded from model/embedding");
  drag("model/dense", "tower/dense_1");
  EXPECT_EQ(stateOf("tower/dense_1/bias"), "loaded from model/dense/bias");

  push("Rename…");
  fill("In the source", R"(model/dense_1/(\w+))");
  fill("In the target", R"(tower/dense/\1)");
  EXPECT_FALSE(shownButton("Rename").isEnabled());
  push(R"(Source is a regular expression; the target can use \1 for its groups)");
  EXPECT_THAT(rowsOf("Pairs"), ElementsAre("model/dense_1/bias", "model/dense_1/kernel"));
  push("Rename");
  EXPECT_EQ(stateOf("tower/dense/kernel"), "loaded from model/dense_1/kernel");
}

TEST_F(WarmStart, MapsVocabularies) {
  start(TrainedSource(), FreshTarget("vocab"));
  push("Map vocabularies…");
  fill("Old vocabulary", Fixture("warm_start/vocab/old.txt"));
  fill("New vocabulary", folder / "absent.txt");
  EXPECT_THAT(visibleText(), HasSubstr("absent.txt"));
  EXPECT_FALSE(shownButton("Apply").isEnabled());
  fill("New vocabulary", Fixture("warm_start/vocab/new-crlf-bom.txt"));
  EXPECT_THAT(textOf("tokenCounts"), HasSubstr("10 tokens kept, 4 new, 2 dropped"));
  EXPECT_THAT(rowsOf("Dropped"), ElementsAre("hazel", "larch"));
  chooseOption("Fill", 2);
  push("Apply");
  EXPECT_EQ(stateOf("model/embedding"), "remapped");
  clickTab("Export");
  EXPECT_THAT(preview(), HasSubstr("truncated_normal_initializer(stddev=0.02)"));
}

TEST_F(WarmStart, TakesEachVariableFromOneOfSeveralSources) {
  start(TrainedSource(), FreshTarget("head5"));
  push("Copy the overlap…");
  push("Apply");
  EXPECT_EQ(stateOf("model/head/bias"), "overlap");
  chooseCheckpoint("Add a source", FreshTarget("head5").string() + ".index");
  toggle(source(), "model/head/kernel");
  EXPECT_EQ(stateOf("model/head/kernel"), "loaded from source 2");
  EXPECT_EQ(stateOf("model/dense/kernel"), "loaded from source 1");
  push("Remove This Source");
  EXPECT_THAT(textOf("verdict"), HasSubstr("1 variable in conflict"));
}

TEST_F(WarmStart, MarksABadPatternWhereItIsWrong) {
  start(TrainedSource());
  paste("['é', 'a(b']");
  const auto marks = shown<QPlainTextEdit>("Settings").extraSelections();
  ASSERT_EQ(marks.size(), 1);
  EXPECT_EQ(marks[0].cursor.selectedText(), u"("_s);
  clickTab("Export");
  EXPECT_FALSE(shownButton("Export…").isEnabled());
  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_TRUE(shownButton("Export…").isEnabled());
}

TEST_F(WarmStart, SavesAndReopensAPlan) {
  start(TrainedSource(), FreshTarget("head5"));
  toggle(target(), "model/head");
  answerQuestion(QMessageBox::Cancel);
  EXPECT_FALSE(window->close());
  answerFileDialog(folder / "plan.json");
  chooseMenuItem("Save Plan");
  EXPECT_EQ(textOf("planName"), "plan.json");

  restart();
  answerFileDialog(folder / "plan.json");
  chooseMenuItem("Open Plan…");
  EXPECT_THAT(textOf("verdict"), HasSubstr("11 of 13"));
  WriteBytes(folder / "plan.json", R"({"warm_start_plan_version": 1, "sources": ["gone"]})");
  answerFileDialog(folder / "plan.json");
  chooseMenuItem("Open Plan…");
  EXPECT_THAT(visibleText(), HasSubstr((folder / "gone").string()));
}

TEST_F(WarmStart, KeepsTheSelectedVariableBetweenPages) {
  open(TrainedSource());
  jumpTo("pos_dense kernel");
  press(Qt::Key_4, Qt::ControlModifier);
  EXPECT_EQ(target().selectedPath(), "model/pos_dense/kernel");
  target().select("model/embedding");
  press(Qt::Key_1, Qt::ControlModifier);
  EXPECT_EQ(textOf("title"), "model/embedding");
}

}  // namespace
}  // namespace ckptscope::test
