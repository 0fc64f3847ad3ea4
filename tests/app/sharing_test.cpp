#include <absl/strings/str_replace.h>

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QProcess>
#include <QPushButton>

#include "tests/support/toy_transformer.h"
#include "tests/support/window_driver.h"
#include "widgets/compare/compare_page.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/layer_map/layer_map.h"

namespace ckptscope::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;

using Sharing = WindowDriver;

// The arguments that a shell makes of the line.
std::vector<std::string> wordsOf(const QString& line) {
  QProcess shell;
  shell.start(u"bash"_s, {u"-c"_s, u"printf '%s\\0' "_s + line});
  shell.waitForFinished();
  std::vector<std::string> words;
  for (const QByteArray& word : shell.readAllStandardOutput().split('\0'))
    words.push_back(word.toStdString());
  words.pop_back();
  return words;
}

TEST_F(Sharing, ALinkGivesTheShellTheNamesAsTheyAre) {
  const fs::path a = BundleBuilder().AddFloats("it's $HOME", {1}, {1}).Write(folder / "a b`x`");
  const fs::path b =
      BundleBuilder().AddFloats("it's $HOME", {1}, {2}).Write(folder / "line\nbreak\xff");
  open(a);
  window->comparePage().document().setPath(1, b);
  press(Qt::Key_2, Qt::ControlModifier);
  jumpTo("HOME");
  chooseMenuItem("Copy Link");
  EXPECT_THAT(wordsOf(QApplication::clipboard()->text()),
              ElementsAre("ckptscope", a, "--page", "compare", "--with", b, "--select=it's $HOME"));
  clickTab("Values");
  chooseMenuItem("Copy Link");
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(), testing::EndsWith(" --tab Values"));
}

TEST_F(Sharing, TheWindowReopensWhereItWasLeft) {
  ToyTransformer model;
  open(model.Write(folder / "m-1", 1));
  jumpTo("embedding/table");
  clickTab("Rows");
  std::string labels;
  for (size_t row = 0; row < ToyTransformer::kWidth; ++row) labels += fmt::format("token{}\n", row);
  WriteBytes(folder / "words, 100%.txt", labels);
  answerFileDialog(folder / "words, 100%.txt");
  push("Labels…");
  press(Qt::Key_2, Qt::ControlModifier);
  chooseCheckpoint("B",
                   model.Scale("head/kernel", 2).Write(folder / "other", 2).string() + ".index");
  clickTab("Spectrum of B − A");
  restart();
  window->resume();
  settle();
  EXPECT_EQ(window->viewState().tab, u"Spectrum of B − A"_s);
  EXPECT_EQ(textOf("pairTitle"), "embedding/table");
  EXPECT_THAT(textOf("verdict"),
              HasSubstr("1 of 12 weights, 0 of 24 optimizer slots and 1 other variable changed"));
  press(Qt::Key_1, Qt::ControlModifier);
  clickTab("Rows");
  EXPECT_THAT(rowsOf("Rows", 1), Contains("token7"));

  restart();
  model.Write(folder / "m-2", 2);
  for (const char* gone :
       {"m-1.index", "m-1.data-00000-of-00001", "other.index", "other.data-00000-of-00001"})
    fs::remove(folder / gone);
  window->resume();
  settle();
  EXPECT_EQ(session.save()->number, 2);
  EXPECT_EQ(textOf("title"), "embedding/table");

  chooseMenuItem("Close");
  restart();
  window->resume();
  settle();
  EXPECT_EQ(session.save(), nullptr);
}

TEST_F(Sharing, ReadsAViewOfVersion1) {
  quit();
  settings.sync();
  WriteBytes(folder / "settings.ini",
             absl::StrReplaceAll(ReadBytes(Fixture("settings/view_1.ini")),
                                 {{"/runs/", Fixture("words/").string()}}));
  settings.sync();
  restart();
  window->resume();
  settle();
  EXPECT_EQ(session.save()->number, 100);
  EXPECT_EQ(textOf("pairTitle"), "encoder/embedding");
  press(Qt::Key_1, Qt::ControlModifier);
  clickTab("Rows");
  EXPECT_THAT(visibleText(), HasSubstr("my words.txt"));
}

TEST_F(Sharing, AFolderOfRunsKeepsThemAtHand) {
  for (const char* run : {"first", "second"}) {
    fs::create_directories(folder / "runs" / run);
    for (const int step : {1, 2})
      ToyTransformer().Write(folder / "runs" / run / fmt::format("m-{}", step), step);
  }
  open(folder / "runs");
  press(Qt::Key_Return);
  press(Qt::Key_2, Qt::ControlModifier);
  QMenu& menu = *shown<QPushButton>("B").menu();
  Q_EMIT menu.aboutToShow();
  const QList<QAction*> offered = menu.actions();
  const auto other = std::ranges::find(offered, u"second/m-2"_s, &QAction::text);
  ASSERT_NE(other, offered.end());
  (*other)->trigger();
  settle();
  EXPECT_THAT(textOf("verdict"), HasSubstr("A and B are identical"));
  press(Qt::Key_F, Qt::ControlModifier);
  type("head");
  press(Qt::Key_Return);
  EXPECT_EQ(textOf("matchCount"), "3 of 37");
}

TEST_F(Sharing, HelpListsTheKeys) {
  press(Qt::Key_F1);
  EXPECT_THAT(rowsOf("Shortcuts", 2), IsSupersetOf({"Ctrl+P", "Ctrl+3", "Ctrl+Shift+C"}));
  EXPECT_THAT(rowsOf("Shortcuts", 3), IsSupersetOf({"All", "Browse", "Browse, Compare, History"}));
}

TEST_F(Sharing, AScopeShowsItsWeightsStatisticsAndTheMapFollowsTheFilter) {
  BundleBuilder builder;
  builder.AddFloats("net/a", {2}, {1, 3})
      .AddFloats("net/b", {2}, {5, 7})
      .AddFloats("other", {2}, {0, 1});
  open(builder.AddFloats("net/a/Adam", {2}, {90, 90})
           .AddFloats("net/a/Adam_1", {2}, {90, 90})
           .Write(folder / "m"));
  EXPECT_EQ(row("net", ui::Column::Shape).data().toString(), u"2 weights"_s);
  EXPECT_EQ(row("net", ui::Column::Std).data().toString(), u"2.236"_s);
  EXPECT_EQ(row("net", ui::Column::Max).data().toString(), u"7"_s);
  press(Qt::Key_F, Qt::ControlModifier);
  type("net/");
  EXPECT_TRUE(waitFor([&] {
    const auto* map = window->browsePage().findChild<ui::LayerMap*>();
    return std::ranges::count(map->contents().values, std::optional<double>()) == 1;
  }));
}

}  // namespace
}  // namespace ckptscope::test
