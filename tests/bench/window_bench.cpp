// window_bench giant|history|browse|edit|compare PREFIX: drives the real window offscreen, and
// prints "KIND FIGURE WHAT" lines for bench.py. The last three scenes use the wide workload;
// "compare" uses PREFIX-other as B.

#include <algorithm>
#include <cstdio>
#include <fstream>

#include <QApplication>
#include <QElapsedTimer>
#include <QLineEdit>
#include <QMenu>
#include <QScrollBar>
#include <QSettings>
#include <QTabBar>
#include <QTemporaryDir>
#include <QTest>
#include <QTimer>

#include "app/gui/main_window.h"
#include "core/base/process.h"
#include "core/formats/formats.h"
#include "widgets/compare/compare_page.h"
#include "widgets/embeddings/row_map_plot.h"
#include "widgets/history/history_page.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/heat_map_plot.h"
#include "widgets/plots/layer_map/layer_map.h"
#include "widgets/tree/branch_view.h"

namespace ckptscope::ui {
namespace {

class WindowBench {
 public:
  WindowBench()
      : m_settings(m_scratch.filePath(u"settings"_s), QSettings::IniFormat),
        m_window(m_session, m_settings) {
    qputenv("CKPT_CACHE_DIR", m_scratch.path().toLocal8Bit());
    m_window.show();
    QObject::connect(&m_heartbeat, &QTimer::timeout,
                     [this] { m_longestGap = std::max(m_longestGap, m_sinceBeat.restart()); });
    m_heartbeat.start(1);
    measure("at the start", [] {}, /*reports=*/false);
  }

  void openWide(const std::filesystem::path& wide) {
    const VariableTree& tree = m_window.browsePage().treePane().tree();
    measure("opening and scanning wide", [&] {
      QElapsedTimer opening;
      opening.start();
      m_session.open(wide);
      runUntil([&] { return tree.model()->rowCount() > 0; });
      m_window.repaint();
      std::printf("tree %f of wide: time over the peer's list\n",
                  static_cast<double>(opening.elapsed()) / 1000);
    });
  }

  void browseWide() {
    VariableTree& tree = m_window.browsePage().treePane().tree();
    measure("filtering", [&] { typeInto("Filter", "expert_1"); });
    measure("clearing the filter", [&] { shown<QLineEdit>("Filter").clear(); });
    measure("sorting",
            [&] { tree.sortByColumn(static_cast<int>(Column::Size), Qt::DescendingOrder); });
    measure("expanding all", [&] { choose("Expand All"); });
    measure("sorting when expanded", [&] { tree.sortByColumn(0, Qt::AscendingOrder); });
    measure("collapsing all", [&] { choose("Collapse All"); });
    measure("listing flat", [&] { choose("Flat List"); });
    measure("leaving the flat list", [&] { choose("Flat List"); });
    reportMemory("browsing wide");
  }

  void editWide() {
    measure("renaming a scope", [&] {
      m_session.edits().add({Step::Action::kRename, {"model/block_1"}, "model/first"});
    });
    measure("undoing that", [&] { m_session.edits().undoStack().undo(); });
    reportMemory("editing wide");
  }

  void warmStartWide() {
    measure("opening Warm Start", [&] { m_window.showPage(PageId::WarmStart); });
    auto& source = shown<BranchView>();
    source.setCurrentIndex(source.model()->index(0, 0));
    measure("unticking all", [&] { QTest::keyClick(&source, Qt::Key_Space); });
    measure("ticking all", [&] { QTest::keyClick(&source, Qt::Key_Space); });
    measure("choosing a row of the map", [&] {
      auto& map = shown<LayerMap>("Map of the target");
      QTest::mouseClick(
          &map, Qt::LeftButton, {},
          map.rectOfLabel(map.contents().layout->stacks.front().rows.front().label).center());
    });
    measure("scrolling the linked trees", [&] {
      source.setFocus();
      for (int row = 0; row < 20; ++row) {
        source.verticalScrollBar()->setValue(row);
        runFor(20);
      }
    });
    m_window.showTab(u"Rules"_s);
    measure("typing a pattern", [&] { typeInto("Pattern", "block_1.*kernel"); });
    reportMemory("with Warm Start too");
  }

  void compareWide(const std::filesystem::path& wide) {
    measure("comparing wide", [&] {
      m_window.comparePage().document().setPath(1, wide);
      m_window.showPage(PageId::Compare);
    });
    measure("sorting the comparison",
            [&] { shown<BranchView>().sortByColumn(2, Qt::DescendingOrder); });
    measure("filtering the comparison", [&] { typeInto("Filter", "expert_1"); });
    reportMemory("comparing wide");
  }

  // The run's saves have 100,000 variables in one scope.
  void showFlat(const std::filesystem::path& run) {
    measure("first showing flat", [&] { m_session.open(run); });
    sortBothWays("Browse", m_window.browsePage().treePane().tree(), static_cast<int>(Column::Size));
    measure("comparing flat", [&] {
      m_window.comparePage().document().setPath(1, run / "model-1");
      m_window.showPage(PageId::Compare);
    });
    sortBothWays("Compare", shown<BranchView>(), 2);
    measure("the history of flat", [&] { m_window.showPage(PageId::History); });
    sortBothWays("History", shown<BranchView>(), 2);
    measure("warm starting flat", [&] { m_window.showPage(PageId::WarmStart); });
  }

  void followRun(const std::filesystem::path& run) {
    measure("following a run", [&] {
      m_session.open(run);
      m_window.showPage(PageId::History);
    });
  }

  // Prints the seconds until all saves show, the first time and the second.
  void reopenRun(const std::string& run) {
    for (int times = 0; times < 2; ++times) {
      QElapsedTimer opening;
      opening.start();
      m_window.showPage(PageId::History);
      m_session.open(GivenByUser(run).path());
      runUntil([&] { return m_session.document() && m_session.runner().isIdle(); });
      if (m_window.historyPage().pendingDownload()) m_window.historyPage().acceptDownload();
      runUntil([&] { return m_session.runner().isIdle(); });
      if (shown<QTreeView>("Saves").model()->rowCount() < 2) qFatal("the run was not read");
      std::printf("%f\n", static_cast<double>(opening.elapsed()) / 1000);
      m_session.close();
    }
  }

  void browseGiant(const std::filesystem::path& giant) {
    m_session.open(giant);
    runUntil([&] { return m_session.document() != nullptr; });
    m_window.select("embedding/table");
    runFor(50);
    if (m_session.runner().isIdle()) qFatal("there is nothing to cancel");
    QElapsedTimer cancelling;
    cancelling.start();
    m_session.runner().interruptAll();
    runUntil([&] { return m_session.runner().busyThreadCount() == 0; });
    std::printf("cancel %lld of giant's scan\n", cancelling.elapsed());

    measure("showing giant's heat map", [&] { choose("Heat map"); });
    for (int times = 0; times < 3; ++times) {
      measure("zooming it", [&] {
        for (int step = 0; step < 6; ++step) {
          QTest::keyClick(&shown<HeatMapPlot>(), Qt::Key_Plus);
          runFor(30);
        }
      });
    }
    reportMemory("browsing giant");
  }

  void exploreMap(const std::filesystem::path& clusters) {
    measure("opening clusters", [&] { m_session.open(clusters); }, /*reports=*/false);
    m_window.select("noise");
    measure("mapping", [&] {
      QElapsedTimer waiting;
      waiting.start();
      choose("Map");
      const auto* map = m_window.browsePage().findChild<RowMapPlot*>();
      runUntil([&] { return map->picture().rowsInView > 0; });
      std::printf("picture %lld of the map\n", waiting.elapsed());
    });
    auto& map = shown<RowMapPlot>();
    QWidget* canvas = map.childAt(map.dataRect().center());
    const auto circle = [&](Qt::KeyboardModifiers keys) {
      const QPoint middle = map.dataRect().center();
      QTest::mousePress(canvas, Qt::LeftButton, keys, middle);
      for (int angle = 0; angle < 360; angle += 6) {
        QTest::mouseMove(canvas, middle + QLineF::fromPolar(70, angle).p2().toPoint());
        runFor(15);
      }
      QTest::mouseRelease(canvas, Qt::LeftButton, keys, middle);
    };
    measure("using the lasso", [&] { circle(Qt::ShiftModifier); });
    measure("zooming the map", [&] {
      for (int step = 0; step < 5; ++step) {
        QTest::keyClick(&map, Qt::Key_Plus);
        runFor(200);
      }
    });
    measure("panning it", [&] { circle({}); });
    reportMemory("with the map");
  }

 private:
  template <typename Widget>
  Widget& shown(const char* name = "") const {
    for (Widget* widget : m_window.findChildren<Widget*>()) {
      if (widget->isVisible() &&
          (*name == '\0' || widget->accessibleName() == QString::fromUtf8(name)))
        return *widget;
    }
    qFatal("nothing is shown as %s", name);
  }

  void choose(const char* text) const {
    for (const QMenu* menu : m_window.findChildren<QMenu*>()) {
      for (QAction* action : menu->actions()) {
        if (action->isEnabled() && action->text().remove(u'&') == QString::fromUtf8(text)) {
          action->trigger();
          return;
        }
      }
    }
    qFatal("no menu has %s", text);
  }

  void sortBothWays(const std::string& page, QTreeView& tree, int column) {
    if (tree.model()->rowCount(tree.model()->index(0, 0)) < 100'000) qFatal("the scope is small");
    measure(("opening flat's scope in " + page).c_str(),
            [&] { tree.expand(tree.model()->index(0, 0)); });
    measure(("sorting flat by number in " + page).c_str(),
            [&] { tree.sortByColumn(column, Qt::DescendingOrder); });
    measure(("sorting flat by name in " + page).c_str(),
            [&] { tree.sortByColumn(0, Qt::DescendingOrder); });
  }

  void typeInto(const char* field, std::string_view text) const {
    for (const char letter : text) {
      QTest::keyClick(&shown<QLineEdit>(field), letter);
      runFor(80);
    }
  }

  static void runUntil(const std::function<bool()>& isDone) {
    while (!isDone()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }

  static void runFor(int milliseconds) {
    runUntil([deadline = QDeadlineTimer(milliseconds)] { return deadline.hasExpired(); });
  }

  // Measures the longest gap between two heartbeats, until all jobs started by `act` are done.
  void measure(const char* what, const std::function<void()>& act, bool reports = true) {
    m_longestGap = 0;
    m_sinceBeat.start();
    act();
    do {
      runUntil([&] { return m_session.runner().isIdle(); });
      runFor(400);
    } while (!m_session.runner().isIdle());
    if (reports) std::printf("stall %lld %s\n", m_longestGap, what);
  }

  static void reportMemory(const char* what) {
    // Do not use getrusage, whose peak starts at the parent process's peak.
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    int kibibytes = 0;
    status >> kibibytes;
    std::printf("memory %d %s\n", kibibytes / 1024, what);
  }

  QTemporaryDir m_scratch;
  QSettings m_settings;
  Session m_session;
  MainWindow m_window;
  QTimer m_heartbeat;
  QElapsedTimer m_sinceBeat;
  qint64 m_longestGap = 0;
};

}  // namespace
}  // namespace ckptscope::ui

int main(int argc, char** argv) {
  ckptscope::UseFormats(ckptscope::AllFormats());
  if (argc != 3) return 2;
  ckptscope::PrepareProcess();
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  ckptscope::ui::WindowBench bench;
  const std::string_view scene = argv[1];
  if (scene == "giant") {
    bench.browseGiant(argv[2]);
    return 0;
  }
  if (scene == "flat") {
    bench.showFlat(argv[2]);
    return 0;
  }
  if (scene == "history") {
    bench.followRun(argv[2]);
    return 0;
  }
  if (scene == "reopen") {
    bench.reopenRun(argv[2]);
    return 0;
  }
  if (scene == "map") {
    bench.exploreMap(argv[2]);
    return 0;
  }
  bench.openWide(argv[2]);
  if (scene == "edit") bench.editWide();
  if (scene == "compare") bench.compareWide(std::string(argv[2]) + "-other");
  if (scene == "browse") {
    bench.browseWide();
    bench.warmStartWide();
  }
}
