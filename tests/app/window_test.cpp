#include <QAction>
#include <QComboBox>
#include <QDropEvent>
#include <QListWidget>
#include <QMimeData>
#include <QProcess>
#include <QWindow>

#include "tests/support/bundle_builder.h"
#include "tests/support/window_driver.h"
#include "widgets/common/icons.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/common/theme.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/layer_map/layer_map.h"

namespace ckptscope::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using Window = WindowDriver;

TEST_F(Window, OpensASampleAndThenOffersItAsRecent) {
  clickLink("Samples", 1);
  EXPECT_THAT(textOf("totals"),
              HasSubstr("37.6 k parameters in 10 weights, plus optimizer state · 451 kB"));
  EXPECT_THAT(textOf("verdict"), HasSubstr("All checksums match"));
  press(Qt::Key_Left, Qt::AltModifier);
  restart();
  EXPECT_EQ(shown<QListWidget>("Recent").count(), 1);
  clickLink("Recent", 0);
  EXPECT_EQ(window->windowHandle()->title(), u"run_a/model.ckpt-400 – ckptscope"_s);
  press(Qt::Key_W, Qt::ControlModifier);
  EXPECT_THAT(visibleText(), HasSubstr("No framework is needed"));
}

TEST_F(Window, OpensADroppedShardWithoutTakingItAway) {
  QMimeData data;
  data.setUrls({QUrl::fromLocalFile(
      ui::fromPath(Fixture("words/baseline/model.ckpt-200.data-00000-of-00001")))});
  QDragEnterEvent enter({9, 9}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton,
                        Qt::ShiftModifier);
  QDropEvent drop({9, 9}, Qt::CopyAction | Qt::MoveAction, &data, Qt::LeftButton,
                  Qt::ShiftModifier);
  QCoreApplication::sendEvent(window.get(), &enter);
  QCoreApplication::sendEvent(window.get(), &drop);
  settle();
  EXPECT_EQ(drop.dropAction(), Qt::CopyAction);
  EXPECT_EQ(shown<QComboBox>("Save").currentText(), u"model.ckpt-200"_s);
}

TEST_F(Window, StepsThroughSavesAndKeepsTheSelection) {
  open(Fixture("words/diverged/model.ckpt-200"));
  jumpTo("side kernel");
  EXPECT_EQ(textOf("NaN"), "0");
  chooseOption("Save", 1);
  EXPECT_EQ(textOf("title"), "side_features/kernel");
  EXPECT_EQ(textOf("NaN"), "8");
  EXPECT_TRUE(tree().selectionModel()->isSelected(row("side_features/kernel")));
  EXPECT_EQ(row("side_features").data(Qt::DecorationRole).value<QIcon>().pixmap(16).toImage(),
            ui::iconOf(Severity::kError).pixmap(16).toImage());
  EXPECT_FALSE(row("head").data(Qt::DecorationRole).isValid());
}

TEST_F(Window, ReloadFindsNewSavesAndLeavesDeletedOnes) {
  BundleBuilder().AddFloats("w", {}, {1}).Write(folder / "run/m-1");
  open(folder / "run");
  BundleBuilder().AddFloats("w", {}, {2}).Write(folder / "run/m-2");
  press(Qt::Key_F5);
  EXPECT_THAT(visibleText(), HasSubstr("1 of 2"));
  fs::remove(folder / "run/m-1.index");
  press(Qt::Key_F5);
  EXPECT_THAT(rows(ui::Column::Spread), ElementsAre("2"));
  EXPECT_THAT(visibleText(), HasSubstr("m-1 is gone"));
}

TEST_F(Window, OffersUnrelatedCheckpoints) {
  for (const char* name : {"a-1", "a-2", "b"})
    BundleBuilder().AddFloats(name, {}, {1}).Write(folder / "many" / name);
  open(folder / "many");
  EXPECT_EQ(shown<QListWidget>("Checkpoints").count(), 2);
  clickLink("Checkpoints", 0);
  EXPECT_THAT(rows(), ElementsAre("a-2"));
  EXPECT_EQ(shown<QComboBox>("Save").count(), 2);
}

TEST_F(Window, OffersTheOtherSavesWhenTheLatestIsBroken) {
  const fs::path run = folder.CopyOf(Fixture("words/baseline"));
  fs::resize_file(run / "model.ckpt-400.index", 100);
  open(run);
  EXPECT_THAT(visibleText(), HasSubstr("model.ckpt-400.index does not end like"));
  clickLink("Checkpoints", 2);
  EXPECT_EQ(row("global_step", ui::Column::Spread).data(), u"300"_s);
}

TEST_F(Window, StepsPastABrokenSave) {
  const fs::path run = folder.CopyOf(Fixture("words/baseline"));
  fs::resize_file(run / "model.ckpt-300.index", 100);
  open(run);
  press(Qt::Key_Left, Qt::AltModifier);
  EXPECT_EQ(shown<QComboBox>("Save").currentText(), u"model.ckpt-400"_s);
  press(Qt::Key_Left, Qt::AltModifier);
  EXPECT_EQ(shown<QComboBox>("Save").currentText(), u"model.ckpt-200"_s);
}

TEST_F(Window, TabLeadsFromTheTreeToThePlot) {
  open(Fixture("words/baseline"));
  jumpTo("embedding");
  std::vector<std::string> visited;
  for (int i = 0; i < 14; ++i) {
    press(Qt::Key_Tab);
    visited.push_back(window->focusWidget()->accessibleName().toStdString());
  }
  EXPECT_THAT(visited, testing::IsSupersetOf({"Value axis", "Distribution"}));
}

TEST_F(Window, ShowsErrorsInlineAndKeepsWhatIsOpen) {
  open(Fixture("words/baseline"));
  open(folder / "<b>absent");
  EXPECT_THAT(shown<ui::MessageBar>("messages").text().toStdString(),
              HasSubstr("<b>absent does not exist"));
  EXPECT_THAT(rows(), Contains("encoder"));
  clickButton("Dismiss");
  EXPECT_THAT(visibleText(), testing::Not(HasSubstr("absent")));
}

TEST_F(Window, NamesDamageOnTheTensorsItAffects) {
  BundleBuilder()
      .AddFloats("good", {2}, {1, 3})
      .Add("lost", DType::kInt8, {2}, "ab", 1)
      .Write(folder / "m");
  WriteBytes(folder / "m.data-00001-of-00002", "version https://git-lfs.github.com/spec/v1\n");
  open(folder / "m");
  EXPECT_THAT(visibleText(),
              AllOf(HasSubstr("Git LFS pointer"), HasSubstr("1 tensor cannot be read")));
  EXPECT_THAT(rows(ui::Column::Spread), ElementsAre("", "unreadable"));
  jumpTo("lost");
  EXPECT_THAT(visibleText(), HasSubstr("This tensor's values cannot be read"));
  jumpTo("good");
  EXPECT_EQ(textOf("Mean"), "2");
}

TEST_F(Window, SurvivesAJobThatRunsOutOfMemory) {
  ui::Job job(session.runner());
  job.start([](const Work&) -> int { throw std::bad_alloc(); }, [](int) { ADD_FAILURE(); });
  settle();
  EXPECT_THAT(visibleText(), HasSubstr("not enough memory"));
}

TEST_F(Window, DarkThemeReachesThePlots) {
  open(Fixture("words/baseline"));
  const auto corner = [&] {
    return shown<ui::LayerMap>().grab().toImage().pixelColor(1, 1).lightness();
  };
  EXPECT_GT(corner(), 200);
  chooseMenuItem("Dark");
  EXPECT_LT(corner(), 60);
  EXPECT_EQ(settings.value(u"theme"_s), u"dark"_s);
}

TEST_F(Window, RemembersAndResetsItsLayout) {
  open(Fixture("words/baseline"));
  const auto showsMean = [&] { return !tree().isColumnHidden(static_cast<int>(ui::Column::Mean)); };
  chooseMenuItem("Mean");
  press(Qt::Key_L, Qt::ControlModifier);
  tree().setColumnWidth(1, 133);
  restart();
  open(Fixture("words/baseline"));
  EXPECT_TRUE(showsMean());
  EXPECT_EQ(tree().columnWidth(1), 133);
  EXPECT_THAT(rows(), Contains("head/kernel"));
  chooseMenuItem("Reset Layout");
  EXPECT_FALSE(showsMean());
  EXPECT_THAT(rows(), Contains("head"));
}

TEST_F(Window, ReadsTheSettingsOfTheFirstRelease) {
  quit();
  settings.sync();
  fs::copy(Fixture("settings/first.ini"), folder / "settings.ini",
           fs::copy_options::overwrite_existing);
  settings.sync();

  restart();
  EXPECT_EQ(shown<QListWidget>("Recent").count(), 2);
  open(Fixture("words/baseline"));
  EXPECT_EQ(tree().columnWidth(static_cast<int>(ui::Column::Mean)), 91);
  EXPECT_THAT(rows(), Contains("head/kernel"));
}

int runProgram(const QStringList& arguments) {
  QProcess program;
  program.setProcessEnvironment([] {
    QProcessEnvironment bare = QProcessEnvironment::systemEnvironment();
    for (const auto* name : {u"DISPLAY", u"WAYLAND_DISPLAY", u"QT_QPA_PLATFORM"})
      bare.remove(QString::fromUtf16(name));
    return bare;
  }());
  program.start(QCoreApplication::applicationDirPath() + u"/ckptscope"_s, arguments);
  return program.waitForFinished(120'000) && program.exitStatus() == QProcess::NormalExit
             ? program.exitCode()
             : -1;
}

TEST(Program, TakesAScreenshotWithoutADisplay) {
  const TempFolder folder;
  const QString picture = ui::fromPath(folder / "window.png");
  const QString run = ui::fromPath(Fixture("words/baseline"));
  ASSERT_EQ(runProgram({run, u"--select=encoder/embedding"_s, u"--theme=light"_s, u"--screenshot"_s,
                        picture}),
            0);
  const QImage image(picture);
  EXPECT_EQ(image.size(), QSize(1280, 800));
  int barPixels = 0;
  for (int x = 700; x < image.width(); ++x)
    barPixels += image.pixelColor(x, 640) == ui::Colors(QPalette(Qt::white)).data ? 1 : 0;
  EXPECT_GT(barPixels, 100) << "the histogram is drawn";
  EXPECT_EQ(runProgram({run, u"--select=absent"_s, u"--screenshot"_s, picture}), 2);

  const fs::path model = folder.CopyOf(Fixture("safetensors/sharded"), "model");
  const auto before = TreeOf(model);
  EXPECT_EQ(
      runProgram({ui::fromPath(model), u"--screenshot"_s, ui::fromPath(model / "config.json")}), 2);
  EXPECT_EQ(TreeOf(model), before);
  EXPECT_EQ(runProgram({run}), 2);
}

}  // namespace
}  // namespace ckptscope::test
