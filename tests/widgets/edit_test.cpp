#include <QAbstractButton>
#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QSlider>
#include <QTreeWidget>

#include "tests/support/bundle_builder.h"
#include "tests/support/edits.h"
#include "tests/support/window_driver.h"
#include "widgets/browse/element_text.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/grid/value_grid.h"
#include "widgets/jobs/string_literals.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Editing : public WindowDriver {
 protected:
  void select(const char* path) {
    ASSERT_TRUE(window->select(path));
    tree().setFocus();
    settle();
  }

  void renameTo(const char* name) {
    press(Qt::Key_F2);
    type(name);
    press(Qt::Key_Return);
  }

  void saveAs(const fs::path& path) {
    answerFileDialog(path);
    chooseMenuItem("Save As…");
  }

  // Answers a question that appears only after a job has finished.
  void answerLater(QMessageBox::StandardButton answer, const fs::path& thenFile = {}) {
    auto* watch = new QTimer(window.get());
    QObject::connect(watch, &QTimer::timeout, [watch, answer, thenFile] {
      auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
      if (question == nullptr) return;
      watch->stop();
      if (!thenFile.empty())
        QObject::connect(question, &QObject::destroyed, [thenFile] { answerFileDialog(thenFile); });
      question->button(answer)->click();
    });
    watch->start(5);
  }

  std::string message(const char* bar = "messages") const {
    return shown<ui::MessageBar>(bar).text().toStdString();
  }
  std::vector<std::string> shownValues(const char* key) const {
    return ValuesOf(session.document()->model->stored(), key);
  }
  std::vector<std::string> steps() const { return rowsOf("Steps"); }

  fs::path run = Fixture("tf1_ctr_run");
};

TEST_F(Editing, RenamesDropsUndoesAndSaves) {
  open(run);
  select("deep");
  renameTo("body");
  EXPECT_EQ(window->browsePage().selectedPath(), "body");
  EXPECT_TRUE(row("body").data(Qt::FontRole).value<QFont>().italic());
  EXPECT_FALSE(row("logits").data(Qt::FontRole).isValid());
  select("embedding/item");
  press(Qt::Key_Delete);
  EXPECT_THAT(steps(), ElementsAre("1. Rename deep to body", "2. Drop embedding/item"));
  EXPECT_EQ(textOf("stepTotals"), "2 steps · 37.1 kB → 8.33 kB · not saved");
  EXPECT_TRUE(window->isWindowModified());

  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_THAT(rows(), Contains("embedding/item"));
  press(Qt::Key_Y, Qt::ControlModifier);
  EXPECT_THAT(rows(), Not(Contains("embedding/item")));
  select("logits");
  renameTo("pos_dense");
  EXPECT_THAT(message(), HasSubstr("exists already"));
  EXPECT_EQ(steps().size(), 2);

  saveAs(run / "model.ckpt-200.index");
  EXPECT_THAT(message(), HasSubstr("one of the inputs"));
  saveAs(folder / "out");
  EXPECT_THAT(message(), AllOf(HasSubstr("Wrote"), HasSubstr(".meta graph is left out")));
  EXPECT_FALSE(window->isWindowModified());
  push("Open Saved Copy");
  EXPECT_EQ(session.save()->address, folder / "out");
  EXPECT_EQ(shownValues("body/dense_0/bias/Adam"), ValuesOf(*Open(run), "deep/dense_0/bias/Adam"));
}

TEST_F(Editing, CellsAndScalarsChangeInPlaceWithTheirFigures) {
  open(BundleBuilder()
           .AddFloats("w", {2, 2}, {1, 2, 3, 4})
           .Add("n", DType::kInt8, {}, "\x05")
           .Write(folder / "in"));
  select("w");
  clickTab("Values");
  shown<ui::ValueGrid>().setFocus();
  press(Qt::Key_Down);
  press(Qt::Key_Right, Qt::ShiftModifier);
  press(Qt::Key_9);
  type("87");
  press(Qt::Key_Return);
  EXPECT_THAT(shownValues("w"), ElementsAre("1", "2", "987", "987"));
  EXPECT_EQ(shown<ui::ValueGrid>().textOf({1, 0}, Precision::kExact), u"987"_s);
  EXPECT_THAT(visibleText(), HasSubstr("494.2"));
  press(Qt::Key_F2);
  type("1");
  press(Qt::Key_Escape);

  select("n");
  shown<ui::ElementText>().setFocus();
  renameTo("300");
  EXPECT_THAT(message(), HasSubstr("300 does not fit int8"));
  renameTo("-3");
  EXPECT_EQ(shown<ui::ElementText>().toPlainText(), u"-3"_s);
  EXPECT_THAT(steps(), ElementsAre("1. Set w[1, 0:2] to 987", "2. Set n to -3"));
}

TEST_F(Editing, PreviewsAStepAndChangesOrRemovesItLater) {
  open(run);
  chooseMenuItem("Rename…");
  shown<QComboBox>("Named by").setCurrentIndex(2);
  fill("Old name", "dense_(\\d");
  EXPECT_FALSE(shownButton("Apply").isEnabled());
  fill("Old name", "dense_(\\d)");
  fill("New name", "<b>\\1");
  EXPECT_THAT(rowsOf("Changed tensors", 1), Contains("→ deep/<b>0/kernel/Adam"));
  push("Apply");
  select("deep/<b>1/bias");
  chooseMenuItem("Resize an Axis…");
  fill("New size", "20");
  EXPECT_THAT(rowsOf("Changed tensors", 1), Contains("float32 [12] → float32 [20]"));
  push("Apply");

  push("Change…");
  fill("New size", "30");
  push("Apply");
  EXPECT_EQ(shownValues("deep/<b>1/bias").size(), 30);
  auto& list = shown<QTreeWidget>("Steps");
  list.setCurrentItem(list.topLevelItem(0));
  push("Remove");
  EXPECT_THAT(textOf("stepNotes"), HasSubstr("This step fails: no variable or scope is called"));
  saveAs(folder / "out");
  EXPECT_THAT(message(), HasSubstr("Nothing was saved: step 1 fails"));
  chooseMenuItem("Undo Remove Step 1");
  EXPECT_EQ(shownValues("deep/<b>1/bias/Adam").size(), 30);
}

TEST_F(Editing, ShowsWhatACastCostsAndRefusesAnOverflow) {
  open(BundleBuilder().AddFloats("w", {2}, {257, 1e9}).Write(folder / "in"));
  chooseMenuItem("Cast…");
  EXPECT_THAT(textOf("stepSummary"), HasSubstr("The largest error is"));
  fill("New dtype", "float16");
  EXPECT_THAT(rowsOf("Changed tensors", 1), ElementsAre("1"));
  EXPECT_THAT(message("stepMessage"), HasSubstr("1 value would overflow float16"));
  EXPECT_FALSE(shownButton("Apply").isEnabled());
}

TEST_F(Editing, EvictsBySliderAndOffersToShiftVersions) {
  open(Fixture("keyed/stage2"));
  chooseMenuItem("Evict by Age…");
  EXPECT_THAT(textOf("kept"), HasSubstr("(100%)"));
  shown<QSlider>().setValue(500);
  settle();
  const std::string kept = textOf("kept");
  push("Apply");
  int64_t rowsLeft = 0;
  for (const Variable& variable : session.document()->model->variables())
    rowsLeft += variable.table != nullptr && !variable.slot_of ? variable.table->rows : 0;
  EXPECT_THAT(kept, AllOf(HasSubstr("Keeps " + ui::countText(rowsLeft).toStdString() + " of"),
                          Not(HasSubstr("(100%)"))));

  select("global_step");
  shown<ui::ElementText>().setFocus();
  press(Qt::Key_7);
  answerQuestion(QMessageBox::Yes);
  press(Qt::Key_Return);
  EXPECT_THAT(steps().back(), HasSubstr("Set the global step to 7, and shift the versions"));
}

TEST_F(Editing, AFindingOffersItsFix) {
  open(Fixture("keyed/broken_slots"));
  press(Qt::Key_I, Qt::ControlModifier);
  auto& findings = shown<QTreeWidget>("Findings");
  findings.setCurrentItem(findings.findItems(u"more than one row"_s, Qt::MatchContains, 2).at(0));
  push("Repair Tables…");
  push("Apply");
  EXPECT_EQ(
      std::ranges::count(session.findings().findings().value(), "duplicate_key", &Finding::kind),
      0);
}

TEST_F(Editing, ComparesWithTheOriginalAndKeepsStepsThroughAReload) {
  open(run);
  select("logits/bias");
  chooseMenuItem("Set Values…");
  push("Apply");
  for (const auto& [from, to] : {std::pair("deep", "body"), {"body", "trunk"}})
    session.edits().add({Step::Action::kRename, {from}, to});
  settle();
  chooseMenuItem("Compare with Original");
  EXPECT_THAT(textOf("verdict"), AllOf(HasSubstr("1 of 30"), Not(HasSubstr("only in"))));
  chooseMenuItem("Reload");
  EXPECT_THAT(textOf("verdict"), HasSubstr("logits/bias"));
  EXPECT_THAT(shownValues("logits/bias"), ElementsAre("0"));
}

TEST_F(Editing, AveragesSavesChosenInTheHistory) {
  open(run / "model.ckpt-50");
  press(Qt::Key_3, Qt::ControlModifier);
  shown<QTreeWidget>("Saves").selectAll();
  push("Average…");
  fill("Weights", "0, 1, 0, 0");
  push("Apply");
  EXPECT_EQ(shownValues("logits/kernel"), ValuesOf(*Open(run / "model.ckpt-100"), "logits/kernel"));
  EXPECT_THAT(shownValues("global_step"), ElementsAre("200"));
}

TEST_F(Editing, AsksBeforeStepsAreLostAndReplaysARecipe) {
  open(run);
  chooseMenuItem("Strip the Optimizer");
  answerLater(QMessageBox::Cancel);
  chooseMenuItem("Previous Save");
  EXPECT_EQ(session.save()->number, 200);
  answerLater(QMessageBox::Cancel);
  EXPECT_FALSE(window->close());

  answerFileDialog(folder / "slim.json");
  chooseMenuItem("Save Recipe…");
  open(run / "model.ckpt-50");
  EXPECT_THAT(session.edits().recipe(), IsEmpty());
  answerFileDialog(folder / "slim.json");
  chooseMenuItem("Apply Recipe…");
  answerLater(QMessageBox::Save, folder / "slim");
  EXPECT_TRUE(window->close());
  EXPECT_EQ(Open(folder / "slim")->tensors().size(), 10);
}

TEST_F(Editing, OffersStepsBackAfterACrash) {
  open(run);
  chooseMenuItem("Strip the Optimizer");
  crash();
  EXPECT_THAT(message("recovery"), AllOf(HasSubstr("1 step on"), HasSubstr("model.ckpt-200")));
  push("Restore");
  EXPECT_THAT(steps(), ElementsAre("1. Strip the optimizer"));
  answerLater(QMessageBox::Discard);
  restart();
  EXPECT_THAT(visibleText(), Not(HasSubstr("without saving")));
}

TEST_F(Editing, OffersAPlainCheckpointWhereASavedModelCannotBe) {
  open(Fixture("tf219_lstm_export"));
  select("two_block_lstm/input_scale");
  press(Qt::Key_Delete);
  EXPECT_THAT(textOf("stepNotes"), HasSubstr("only a plain checkpoint"));
  answerLater(QMessageBox::Yes, folder / "plain");
  chooseMenuItem("Save As…");
  EXPECT_TRUE(fs::exists(folder / "plain.index"));
}

TEST_F(Editing, ReplacesAnotherCheckpointAndTheStateFileOnlyWhenConfirmed) {
  run = folder.CopyOf(run);
  open(run);
  answerLater(QMessageBox::No);
  saveAs(run / "model.ckpt-50");
  EXPECT_THAT(ValuesOf(*Open(run / "model.ckpt-50"), "global_step"), ElementsAre("50"));
  answerLater(QMessageBox::Yes);
  saveAs(run / "model.ckpt-50");
  EXPECT_THAT(ValuesOf(*Open(run / "model.ckpt-50"), "global_step"), ElementsAre("200"));

  push("Set as Latest…");
  EXPECT_EQ(OpenModel(run)->save().number, 200);
  push("Rewrite");
  EXPECT_EQ(OpenModel(run)->save().number, 50);
}

TEST_F(Editing, DoesNotExportWhatIsComputedFromDamage) {
  const std::string prefix = BundleBuilder().AddFloats("w", {2}, {1, 2}).Write(folder / "in");
  FlipBit(prefix + ".data-00000-of-00001", 0);
  open(prefix);
  session.edits().add({Step::Action::kCast, {"w"}, "float16"});
  settle();
  answerFileDialog(folder / "out.npz");
  chooseMenuItem("Export All Shown…");
  EXPECT_THAT(message(), HasSubstr("checksum"));
  EXPECT_FALSE(fs::exists(folder / "out.npz"));
}

TEST_F(Editing, GoesOnReportingAMissingFile) {
  const std::string prefix =
      BundleBuilder().AddFloats("a", {}, {1}).AddFloats("b", {}, {1}).Write(folder / "in");
  fs::remove(prefix + ".data-00000-of-00001");
  open(prefix);
  session.edits().add({Step::Action::kDrop, {"a"}});
  settle();
  EXPECT_THAT(session.findings().findings().value(),
              ElementsAre(testing::Field(&Finding::kind, "missing_shard")));
}

TEST_F(Editing, StepsOnFromTheOpenSaveAfterStayingOnIt) {
  open(Fixture("words/baseline"));
  session.edits().add({Step::Action::kStripOptimizer});
  settle();
  for (const auto answer : {QMessageBox::Cancel, QMessageBox::Discard}) {
    answerLater(answer);
    chooseMenuItem("Previous Save");
  }
  EXPECT_EQ(session.save()->address.name(), "model.ckpt-300");
}

TEST_F(Editing, CancellingASaveLeavesNothing) {
  open(BundleBuilder().AddFloats("w", {1}, {1}).Write(folder / "in"));
  session.edits().add({Step::Action::kResize, {"w"}, "100000000000"});
  ASSERT_TRUE(waitFor([&] { return session.document()->revision != nullptr; }));
  QTimer user;
  QObject::connect(&user, &QTimer::timeout, [&] {
    if (!PathsIn(folder / "new").empty()) session.runner().interruptAll();
  });
  user.start(1);
  saveAs(folder / "new/out");
  EXPECT_EQ(message(), "Saving was cancelled.");
  EXPECT_TRUE(waitFor([&] { return !fs::exists(folder / "new"); }));
  EXPECT_TRUE(window->isWindowModified());
}

}  // namespace
}  // namespace ckptscope::test
