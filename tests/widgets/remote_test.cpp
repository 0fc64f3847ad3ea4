#include <gmock/gmock.h>

#include <QMenu>
#include <QProcess>
#include <QPushButton>

#include "core/summaries/summaries.h"
#include "core/warmstart/plan/plan_file.h"
#include "tests/support/bundle_builder.h"
#include "tests/support/window_driver.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/compare/compare_page.h"
#include "widgets/history/history_page.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/warmstart/warm_start_page.h"

namespace ckptscope::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Remote : public WindowDriver {
 protected:
  ~Remote() override { stopServer(); }

  // Returns the address of the run, which the user has not yet given.
  std::string serve(const QStringList& options = {}) {
    qputenv("no_proxy", "*");
    qputenv("CKPT_REMOTE_TRIES", "1");
    const fs::path script = Fixture("../remote/range_server.py");
    server.start(
        u"python3"_s,
        QStringList{u"-B"_s, ui::fromPath(script), ui::fromPath(run.parent_path())} + options);
    EXPECT_TRUE(server.waitForReadyRead());
    return server.readLine().trimmed().toStdString() + '/' + run.filename().string();
  }

  void stopServer() {
    server.kill();
    server.waitForFinished();
  }

  // It is large enough to be downloaded in several blocks.
  fs::path addLargeSave() const {
    return BundleBuilder()
        .AddFloats("a", {1 << 18}, std::vector<float>(1 << 18, 1))
        .AddFloats("b", {1 << 20}, std::vector<float>(1 << 20, 2))
        .Write(run / "large");
  }

  void openUrl(const std::string& url) {
    chooseMenuItem("Open URL…");
    fill("Address", url);
    push("Open");
  }

  fs::path run = folder.CopyOf(Fixture("tf1_ctr_diverged"));
  QProcess server;
};

TEST_F(Remote, TheDialogBrowsesAServerAndKeepsThePasswordOutOfTheSettings) {
  const Address url = serve();
  chooseMenuItem("Open URL…");
  fill("Address", "somewhere");
  push("Show Files");
  EXPECT_THAT(visibleText(), HasSubstr("An address starts with s3://"));
  fill("Address", "http://user:hidden@" + std::string(url.authority()));
  push("Show Files");
  auto& files = shown<ui::TextTable>("Files");
  ASSERT_EQ(rowsOf("Files").front(), url.name());
  Q_EMIT files.itemActivated(files.topLevelItem(0), 0);
  settle();
  EXPECT_THAT(rowsOf("Files"), Contains("model.ckpt-50.index"));
  push("Open");
  EXPECT_EQ(session.save()->address, url / "model.ckpt-200");
  EXPECT_THAT(window->viewState().commandLine().toStdString(), testing::EndsWith(" --ask"));
  quit();
  settings.sync();
  EXPECT_THAT(ReadBytes(folder / "settings.ini"),
              testing::AllOf(HasSubstr("model.ckpt-200"), Not(HasSubstr("hidden"))));
}

TEST_F(Remote, OnlyTheSelectedTensorIsReadUntilTheUserAsksForAScan) {
  addLargeSave();
  const int64_t before = DownloadedBytes();
  openUrl(serve() + "/large");
  jumpTo("a");
  EXPECT_THAT(visibleText(), HasSubstr("need 4.19 MB more"));
  EXPECT_LT(DownloadedBytes() - before, 3 << 20);
  push("Download and Scan");
  EXPECT_TRUE(session.statistics().isComplete());
  EXPECT_THAT(visibleText(), Not(HasSubstr("Only what you select")));
  EXPECT_TRUE(waitFor([&] {
    return textOf("downloaded") == ui::bytesText(DownloadedBytes()).toStdString() + " downloaded";
  }));
}

TEST_F(Remote, ALostServerIsNotDamage) {
  addLargeSave();
  openUrl(serve() + "/large");
  stopServer();
  push("Download and Scan");
  EXPECT_THAT(visibleText(), HasSubstr("t connect to server (tried 1 time)"));
  EXPECT_FALSE(session.statistics().isComplete());
  EXPECT_TRUE(shownButton("Download and Scan").isEnabled());
}

TEST_F(Remote, CancelEndsAStalledScan) {
  addLargeSave();
  qputenv("CKPT_REMOTE_TIMEOUT", "600");
  openUrl(serve({u"--fault=stall"_s, u"--match=data"_s, u"--times=100"_s}) + "/large");
  const int64_t before = DownloadedBytes();
  clickButton("Download and Scan");
  ASSERT_TRUE(waitFor([&] { return DownloadedBytes() > before + 100'000; }));
  chooseMenuItem("Cancel");
  EXPECT_TRUE(waitFor([&] { return session.runner().busyThreadCount() == 0; }));
  EXPECT_TRUE(session.statistics().isPaused());
}

TEST_F(Remote, CompareAsksBeforeItDownloadsValues) {
  const std::string url = serve();
  open(run / "model.ckpt-50");
  press(Qt::Key_2, Qt::ControlModifier);
  QMenu& menu = *shown<QPushButton>("B").menu();
  Q_EMIT menu.aboutToShow();
  menu.actions().at(2)->trigger();
  fill("Address", url + "/model.ckpt-100");
  push("Open");
  const ui::CompareDocument& document = window->comparePage().document();
  EXPECT_FALSE(document.compared()->hasReadBytes);
  push("Download and Compare");
  EXPECT_TRUE(document.compared()->hasReadBytes);
}

TEST_F(Remote, HistoryAsksFollowsTheRunAndRemembersIt) {
  const std::string url = serve();
  for (const char* ending : {".index", ".data-00000-of-00001"})
    fs::rename(run / (std::string("model.ckpt-200") + ending), folder / ending);
  openUrl(url + "/model.ckpt-50");
  press(Qt::Key_3, Qt::ControlModifier);
  EXPECT_THAT(visibleText(), HasSubstr("needs to scan 3 remote saves"));
  EXPECT_EQ(textOf("verdict"), "History");
  push("Download and Scan");
  EXPECT_EQ(rowsOf("Saves").size(), 3);
  for (const char* ending : {".data-00000-of-00001", ".index"})
    fs::rename(folder / ending, run / (std::string("model.ckpt-200") + ending));
  ASSERT_TRUE(waitFor([&] { return rowsOf("Saves").size() == 4; }));

  const std::string verdict = textOf("verdict");
  chooseMenuItem("Close");
  openUrl(url);
  press(Qt::Key_3, Qt::ControlModifier);
  EXPECT_EQ(textOf("verdict"), verdict);
  EXPECT_THAT(visibleText(), Not(HasSubstr("needs to scan")));

  stopServer();
  window->historyPage().reload();
  settle();
  EXPECT_THAT(textOf("basis"), HasSubstr("New saves may be missing"));
  EXPECT_EQ(rowsOf("Saves").size(), 4);
}

TEST_F(Remote, APlanFromSomeoneElseAsksFirst) {
  const std::string url = serve();
  ASSERT_EQ(WritePlan({.sources = {url}, .rules = {{Rule::Action::kAllWeights}}},
                      folder / "plan.json", {}),
            absl::OkStatus());
  const int64_t before = DownloadedBytes();
  for (const auto answer : {QMessageBox::No, QMessageBox::Yes}) {
    EXPECT_EQ(DownloadedBytes(), before);
    answerQuestion(answer);
    window->warmStartPage().document().open(folder / "plan.json");
    settle();
  }
  EXPECT_THAT(textOf("verdict"), HasSubstr(" load"));
}

TEST_F(Remote, SummariesOpenWithoutTheirSaves) {
  open(run);
  press(Qt::Key_3, Qt::ControlModifier);
  const std::string verdict = textOf("verdict");
  Must(ScanRun({session.location().saves, {0, 1, 2, 3}, folder / "summaries"}, {}));
  fs::remove_all(run);
  open(folder / "summaries");
  EXPECT_EQ(textOf("verdict"), verdict);
  EXPECT_THAT(rowsOf("Saves"),
              ElementsAre("model.ckpt-50", "model.ckpt-100", "model.ckpt-150", "model.ckpt-200"));
  press(Qt::Key_1, Qt::ControlModifier);
  EXPECT_THAT(visibleText(), HasSubstr("This is a summary of"));
  EXPECT_TRUE(shownButton("Not checked").isVisible());
  EXPECT_TRUE(std::ranges::all_of(session.statistics().results(),
                                  [](const auto& result) { return result->ok(); }));
}

}  // namespace
}  // namespace ckptscope::test
