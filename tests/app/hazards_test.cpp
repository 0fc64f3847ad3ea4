// Tests input that arrives at a bad moment, and messages that the window must not omit.

#include <gtest/gtest-spi.h>

#include <QComboBox>
#include <QDir>
#include <QEventLoop>
#include <QImage>
#include <QPointer>
#include <QTimer>

#include "tests/support/bundle_builder.h"
#include "tests/support/window_driver.h"
#include "widgets/compare/compare_page.h"
#include "widgets/edit/step_dialog.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/cell_plot.h"
#include "widgets/tree/branch_view.h"
#include "widgets/warmstart/warm_start_page.h"

namespace ckptscope::test {
namespace {

using testing::HasSubstr;

using Hazards = WindowDriver;

TEST_F(Hazards, AViewWithoutATensorTakesNoInput) {
  open(Fixture("tf1_ctr_run"));
  jumpTo("deep/dense_0/kernel");
  clickTab("Norms");
  auto& axis = shown<QComboBox>("Norms of");
  axis.setFocus();
  jumpTo("deep/dense_0/bias");
  QTest::keyClick(&axis, Qt::Key_Down);
  settle();
  EXPECT_EQ(axis.currentIndex(), 0);
  axis.setCurrentIndex(1);
  settle();
  EXPECT_EQ(textOf("title"), "deep/dense_0/bias");
  EXPECT_FALSE(shown<QComboBox>("Save").hasFocus());
}

TEST_F(Hazards, AnExceptionEndsOnlyItsJobOrItsHandler) {
  ui::Job job(session.runner());
  job.start([](const Work&) -> int { throw std::length_error("too long"); },
            [](int) { ADD_FAILURE(); });
  settle();
  EXPECT_THAT(visibleText(), HasSubstr("too long"));

  const auto throwInHandler = [] {
    QTimer::singleShot(0, [] { throw std::length_error("in a handler"); });
    QTest::qWait(20);
  };
  EXPECT_NONFATAL_FAILURE(throwInHandler(), "in a handler");
}

TEST_F(Hazards, NoPageSpinsWhileItIsIdle) {
  struct TimerCounter : QObject {
    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
      count += event->type() == QEvent::Timer ? 1 : 0;
      return false;
    }
    int count = 0;
  };
  open(Fixture("tf1_ctr_run"));
  for (const char* page : {"Browse", "Compare", "History", "Warm Start"}) {
    chooseMenuItem(page);
    TimerCounter timers;
    QCoreApplication::instance()->installEventFilter(&timers);
    QEventLoop loop;
    QTimer::singleShot(100, &loop, &QEventLoop::quit);
    loop.exec();
    EXPECT_LT(timers.count, 200) << page;
  }
}

TEST_F(Hazards, EveryIconCanBeDrawn) {
  const QFileInfoList icons = QDir(u":/icons"_s).entryInfoList();
  ASSERT_FALSE(icons.isEmpty());
  for (const QFileInfo& icon : icons)
    EXPECT_FALSE(QImage(icon.filePath()).isNull()) << qPrintable(icon.fileName());
}

TEST_F(Hazards, TheListOfSavesFollowsTheFolder) {
  const fs::path run = folder.CopyOf(Fixture("tf1_ctr_run"));
  open(run / "model.ckpt-200");
  const auto& saves = shown<QComboBox>("Save");
  const int before = saves.count();
  BundleBuilder().AddFloats("w", {1}, {1}).Write(run / "model.ckpt-900");
  ASSERT_TRUE(QTest::qWaitFor([&] { return saves.count() == before + 1; }, 20'000));
  EXPECT_EQ(saves.currentText(), u"model.ckpt-200"_s);
  chooseMenuItem("Next Save");
  EXPECT_EQ(session.save()->address, run / "model.ckpt-900");
}

TEST_F(Hazards, NextSaveRightAfterAReloadStaysWithinTheRun) {
  const fs::path run = folder.CopyOf(Fixture("tf1_ctr_run"));
  const std::vector<Save> saves = Must(Locate(run)).saves;
  open(saves[saves.size() - 2].address.path());
  session.edits().add({Step::Action::kStripOptimizer});
  settle();
  fs::remove(saves.back().indexes.front().path());
  // The steps are replayed only after the list of saves has changed.
  session.reload();
  while (session.location().saves.size() == saves.size()) QCoreApplication::processEvents();
  EXPECT_EQ(shown<QComboBox>("Save").count(), saves.size() - 1);
  session.openSave(session.location(), saves.size() - 1);
  settle();
  EXPECT_EQ(session.save()->address, saves[saves.size() - 2].address.path());
  session.edits().undoStack().setClean();
}

TEST_F(Hazards, AStepDialogWaitsForItsFileDialog) {
  open(Fixture("tf1_ctr_run"));
  const fs::path other = BundleBuilder().AddFloats("extra", {1}, {1}).Write(folder / "other");
  const QPointer dialog = new ui::StepDialog(
      session, {.action = Step::Action::kImport, .files = {other}}, std::nullopt, window.get());
  dialog->open();
  clickButton("Apply");
  QTimer::singleShot(0, [&] {
    settle();
    EXPECT_TRUE(session.edits().recipe().empty());
    QApplication::activeModalWidget()->close();
  });
  const QList<QAction*> actions = dialog->findChildren<QAction*>();
  (*std::ranges::find(actions, u"Choose a file"_s, &QAction::toolTip))->trigger();
  ASSERT_TRUE(dialog && dialog->isVisible());
  push("Apply");
  EXPECT_EQ(session.edits().recipe().size(), 1);
  session.edits().undoStack().setClean();
}

TEST_F(Hazards, APlansPreviewNeverGoesWithoutASignal) {
  const fs::path prefix = BundleBuilder().AddFloats("w", {1}, {1}).Write(folder / "run/m");
  open(prefix);
  window->showPage(ui::PageId::WarmStart);
  settle();
  ui::PlanDocument& plan = window->warmStartPage().document();
  ui::PreviewPtr announced = plan.preview();
  const QObject listener;
  QObject::connect(&plan, &ui::PlanDocument::previewChanged, &listener,
                   [&] { announced = plan.preview(); });
  QObject::connect(&plan, &ui::PlanDocument::planChanged, &listener,
                   [&] { EXPECT_EQ(announced, plan.preview()); });
  // The target now has a keyed table, so the plan's export format must change.
  BundleBuilder().AddTable("t", {1}, 1, {1}, {1}).Write(prefix);
  plan.reload();
  settle();
  EXPECT_EQ(plan.plan().form, "saver");
}

TEST_F(Hazards, CompareSaysWhatPairedAVariableAndOffersTheChoice) {
  open(Fixture("tf219_networks/actor_first"));
  press(Qt::Key_2, Qt::ControlModifier);
  chooseCheckpoint("B", Fixture("tf219_networks/critic_first.index"));
  window->comparePage().select("sequential/dense/kernel");
  settle();
  EXPECT_THAT(textOf("pairSummary"), HasSubstr("sequential_1/dense_2/kernel in B · paired by key"));
  EXPECT_THAT(visibleText(), HasSubstr("Keras numbered these names"));
  chooseOption("Pairing", 1);
  EXPECT_THAT(textOf("pairSummary"), HasSubstr("paired by name"));
}

TEST_F(Hazards, WarmStartSaysWhatPairedAVariableAndOffersTheChoice) {
  open(Fixture("tf219_networks/first"));
  press(Qt::Key_4, Qt::ControlModifier);
  chooseCheckpoint("Target", Fixture("tf219_networks/built_again.index"));
  const auto state = [&] {
    return shown<ui::BranchView>("Target variables")
        .indexOf("sequential_1/dense_2/kernel")
        .siblingAtColumn(2)
        .data()
        .toString();
  };
  EXPECT_EQ(state(), u"by key: dense"_s);
  clickTab("Rules");
  chooseOption("Pairing", 1);
  EXPECT_EQ(state(), u"not in the source"_s);
  window->warmStartPage().document().undoStack().setClean();
}

TEST_F(Hazards, TheOptimizerTabSaysWhyThereIsNoStep) {
  open(Fixture("optimizers/keras3_nadam"));
  jumpTo("d0/kernel");
  clickTab("Optimizer");
  EXPECT_THAT(visibleText(), HasSubstr("the update of Nadam does not follow from m and v alone"));
}

TEST_F(Hazards, TheFilterKnowsOtherPaths) {
  open(Fixture("optimizers/keras3_muon"));
  fill("Filter", "_operations/1/_kernel");
  press(Qt::Key_Return);
  ASSERT_TRUE(waitFor([&] { return rows().size() <= 3; }));
  EXPECT_THAT(rows(), testing::Contains("kernel"));
}

TEST_F(Hazards, HistorysMapLeavesNoLayerOut) {
  withoutModelTesters();
  for (const float last : {1.0F, NAN}) {
    BundleBuilder builder;
    for (int layer = 0; layer < 400; ++layer)
      builder.AddFloats("l" + std::to_string(layer) + "/w", {1}, {layer == 399 ? last : 1});
    builder.AddFloats("l0/b", {1}, {1}).Write(folder / (last == 1 ? "run/m-1" : "run/m-2"));
  }
  open(folder / "run");
  window->showPage(ui::PageId::History);
  settle();
  clickTab("Layers by save");
  EXPECT_TRUE(std::isnan(shown<ui::CellPlot>().grid().cells.back().value_or(0)));
  EXPECT_THAT(visibleText() + shown<ui::CellPlot>().grid().describe(0, 0).join(u' ').toStdString(),
              HasSubstr("and 1 more"));
}

}  // namespace
}  // namespace ckptscope::test
