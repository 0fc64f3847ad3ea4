// Clicks and types at random while jobs are running and files are changing. The test fails on a
// crash, an exception, a Qt warning, or a model that breaks its contract.
//
// The test prints each move. MONKEY_SEED=N replays one seed exactly, because the test, not the
// clock, decides when results arrive and when timers fire.

#include <iostream>
#include <random>

#include <fmt/format.h>

#include <QAbstractButton>
#include <QApplication>
#include <QContextMenuEvent>
#include <QDialog>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <QMessageBox>
#include <QPointer>
#include <QScopedValueRollback>
#include <QThread>
#include <QTimer>

#include "tests/support/window_driver.h"
#include "widgets/common/text.h"
#include "widgets/compare/compare_page.h"
#include "widgets/start/start_page.h"

namespace ckptscope::test {
namespace {

std::string nameOf(const QWidget& widget) {
  const auto* button = qobject_cast<const QAbstractButton*>(&widget);
  return fmt::format("{} \"{}\"", widget.metaObject()->className(),
                     (button != nullptr ? button->text() : widget.accessibleName()).toStdString());
}

// Blocks the window's timers, and reports dialogs and menus as they open.
class Timekeeper : public QObject {
 public:
  explicit Timekeeper(std::function<void(QWidget&)> opened) : m_opened(std::move(opened)) {
    qApp->installEventFilter(this);
  }

  // Fires the short timers, as if the user had paused. The slow polls never fire.
  void pause() {
    QThread::msleep(kLongestDelay + 20);
    const QScopedValueRollback paused(m_isPaused, true);
    QCoreApplication::processEvents();
  }

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override {
    if (const auto* timer = qobject_cast<QTimer*>(watched);
        timer != nullptr && event->type() == QEvent::Timer)
      return timer->interval() > (m_isPaused ? kLongestDelay : kLongestPoll);
    auto* widget = qobject_cast<QWidget*>(watched);
    if (event->type() == QEvent::Show && !event->spontaneous() && widget != nullptr &&
        widget->isWindow())
      QTimer::singleShot(0, widget, [this, widget] { m_opened(*widget); });
    return false;
  }

 private:
  // The longest interval used by loops that wait for a job.
  static constexpr int kLongestPoll = 50;
  static constexpr int kLongestDelay = 300;

  std::function<void(QWidget&)> m_opened;
  bool m_isPaused = false;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): it is how GoogleTest gives a fixture parameters.
class Monkey : public WindowDriver, public testing::WithParamInterface<unsigned> {
 protected:
  Monkey() {
    session.runner().setMaxThreadCount(1);
    QObject::connect(&session.runner(), &ui::JobRunner::failed,
                     [](const absl::Status& why) { ADD_FAILURE() << why; });
    keepOutOfSamples();
  }

  // Each move has its own random seed, so that a change in one move does not change all later
  // moves.
  void startMove(unsigned number) {
    session.runner().waitForThreads();
    m_move = number;
    std::seed_seq seeds{GetParam(), number};
    m_random.seed(seeds);
  }

  void log(const std::string& what) const {
    std::cout << m_move << ": " << what << '\n' << std::flush;
  }

  // Other tests read the samples, so the monkey must not open and change them.
  void keepOutOfSamples() {
    QObject::disconnect(window->findChild<ui::StartPage*>(), &ui::StartPage::sampleChosen, nullptr,
                        nullptr);
    for (QMenu* menu : window->findChildren<QMenu*>()) {
      if (menu->title().contains(u"Sample")) menu->clear();
    }
    QObject::connect(&session, &ui::Session::documentChanged, window.get(), [this] {
      ASSERT_THAT(session.location().folder.text(),
                  testing::Not(testing::HasSubstr("share/ckptscope/samples")));
    });
  }

  int below(size_t end) { return static_cast<int>(m_random() % end); }

  template <typename List>
  auto anyOf(const List& list) {
    return list[below(std::size(list))];
  }

  // Answers menus and dialogs, which block in their own event loops.
  void answer(QWidget& opened) {
    session.runner().waitForThreads();
    if (!opened.isVisible()) return;
    if (auto* menu = qobject_cast<QMenu*>(&opened)) {
      chooseFrom(*menu);
    } else if (const auto* question = qobject_cast<QMessageBox*>(&opened)) {
      QAbstractButton* button = anyOf(question->buttons());
      log("answer " + nameOf(*button));
      button->click();
    } else if (auto* files = qobject_cast<QFileDialog*>(&opened)) {
      chooseFile(*files);
    } else if (opened.windowType() == Qt::Popup) {
      opened.close();
    } else if (opened.isModal() && !opened.testAttribute(Qt::WA_DeleteOnClose)) {
      opened.hide();
    }
  }

  void chooseFrom(QMenu& menu) {
    QList<QAction*> items = menu.actions();
    items.removeIf([](const QAction* item) {
      return isOffLimits(*item) || item->isSeparator() || QMenu::menuInAction(item) != nullptr;
    });
    if (items.isEmpty()) {
      menu.close();
      return;
    }
    menu.setActiveAction(anyOf(items));
    log("choose " + withoutFolder(menu.activeAction()->text()));
    QTest::keyClick(&menu, Qt::Key_Return);
  }

  // Picks any file that the test has copied or written, even a file of the wrong kind.
  void chooseFile(QFileDialog& dialog) {
    std::vector<fs::path> choices = {folder / fmt::format("out{}", m_move)};
    if (dialog.acceptMode() == QFileDialog::AcceptOpen) {
      choices = PathsIn(folder / "run");
      std::ranges::copy(PathsIn(folder.path()), std::back_inserter(choices));
      const bool wantsFolder = dialog.fileMode() == QFileDialog::Directory;
      std::erase_if(choices, [&](const fs::path& path) {
        return fs::is_directory(path) != wantsFolder ||
               path.filename().native().starts_with("settings");
      });
    }
    if (choices.empty()) {
      dialog.reject();
      return;
    }
    const QString path = ui::fromPath(anyOf(choices));
    log("file " + withoutFolder(path));
    dialog.findChild<QLineEdit*>()->setText(path);
    static_cast<QDialog&>(dialog).accept();
  }

  // The temporary folder's name differs between runs, so keep it out of the log.
  std::string withoutFolder(QString text) const {
    return text.remove(ui::fromPath(folder.path()))
        .remove(ui::fromPath(folder.path().filename()))
        .toStdString();
  }

  static bool isOffLimits(const QAction& item) {
    return !item.isEnabled() || item.text().contains(u"Quit") || item.text().contains(u"About");
  }

  QWidget& top() const {
    QWidget* modal = QApplication::activeModalWidget();
    return modal != nullptr ? *modal : *window;
  }

  void clickSomewhere(Qt::MouseButton button) {
    QWidgetList widgets = top().findChildren<QWidget*>();
    widgets.removeIf([](const QWidget* widget) {
      return !widget->isVisible() || widget->size().isEmpty() || widget->layout() != nullptr;
    });
    const QPointer widget = anyOf(widgets);
    const QPoint position(below(widget->width()), below(std::min(widget->height(), 300)));
    log(fmt::format("{} {} at {}, {}", button == Qt::LeftButton ? "click" : "right-click",
                    withoutFolder(QString::fromStdString(nameOf(*widget))), position.x(),
                    position.y()));
    QTest::mouseClick(widget, button, {}, position);
    if (!widget.isNull() && button == Qt::RightButton) {
      QContextMenuEvent event(QContextMenuEvent::Mouse, position, widget->mapToGlobal(position));
      QCoreApplication::sendEvent(widget, &event);
      return;
    }
    if (!widget.isNull() && below(6) == 0) QTest::mouseDClick(widget, Qt::LeftButton, {}, position);
  }

  void pressAnyKey() {
    constexpr std::array kKeys = {Qt::Key_Down,   Qt::Key_Down,  Qt::Key_Up,        Qt::Key_Right,
                                  Qt::Key_End,    Qt::Key_Space, Qt::Key_Return,    Qt::Key_Tab,
                                  Qt::Key_Escape, Qt::Key_F2,    Qt::Key_Delete,    Qt::Key_Plus,
                                  Qt::Key_1,      Qt::Key_E,     Qt::Key_ParenLeft, Qt::Key_Slash};
    QWidget* focused = top().focusWidget() != nullptr ? top().focusWidget() : &top();
    const Qt::Key key = anyOf(kKeys);
    log(fmt::format("press {} in {}", QKeySequence(key).toString().toStdString(),
                    focused->metaObject()->className()));
    QTest::keyClick(focused, key);
  }

  void chooseAnyMenuItem() {
    if (&top() != window.get()) return;
    QList<QAction*> items = window->menuBar()->actions();
    for (qsizetype i = 0; i < items.size(); ++i) {
      if (const QMenu* menu = QMenu::menuInAction(items[i]);
          menu != nullptr && items[i]->isVisible())
        items << menu->actions();
    }
    items.removeIf([](const QAction* item) { return isOffLimits(*item); });
    QAction* item = anyOf(items);
    log("choose " + withoutFolder(item->text()));
    item->trigger();
  }

  void disturbAFile(const fs::path& original, const fs::path& run) {
    const fs::path source = anyOf(PathsIn(original));
    const fs::path file = run / source.filename();
    const std::string bytes = ReadBytes(source);
    log("disturb " + source.filename().string());
    fs::remove(below(2) == 0 ? file : fs::path());
    if (below(4) > 0)
      WriteBytes(file, below(2) == 0 ? bytes : bytes.substr(0, below(bytes.size() + 1)));
  }

  void play(const fs::path& original, const fs::path& run, Timekeeper& time) {
    const int kind = below(48);
    const bool isFree = &top() == window.get();
    if (kind < 6) log(fmt::format("event {}", kind));
    if (kind == 0) disturbAFile(original, run);
    if (kind == 1 && isFree) window->showPage(static_cast<ui::PageId>(below(4)));
    if (kind == 2 && isFree) session.open(run);
    if (kind == 3)
      window->comparePage().document().setPath(
          1, run / anyOf(Must(Locate(original)).saves).address.name());
    if (kind == 4 && !isFree) top().close();
    if (kind == 5) time.pause();
    if (kind >= 6 && kind < 13) chooseAnyMenuItem();
    if (kind >= 13 && kind < 32) clickSomewhere(kind < 17 ? Qt::RightButton : Qt::LeftButton);
    if (kind >= 32) pressAnyKey();
    // With zero rounds, the next move comes before this move's results.
    for (int rounds = below(4); rounds > 0; --rounds) {
      session.runner().waitForThreads();
      QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
      QCoreApplication::processEvents();
    }
  }

 private:
  std::mt19937 m_random{GetParam()};
  unsigned m_move = 0;
};

TEST_P(Monkey, LeavesTheWindowWorking) {
  const fs::path original = anyOf(
      std::array{Fixture("words/diverged"), Fixture("words/keyed"), Fixture("tf219_keras3_adam")});
  const fs::path run = folder.CopyOf(original);
  open(run);
  Timekeeper time([this](QWidget& opened) { answer(opened); });
  for (unsigned move = 1; move <= 400; ++move) {
    startMove(move);
    play(original, run, time);
  }
  QCoreApplication::processEvents();
  while (&top() != window.get()) top().close();

  // Whatever layout the monkey left, a valid save must still open and show normally.
  session.runner().interruptAll();
  settle();
  session.edits().undoStack().setClean();
  open(Fixture("tf1_ctr_run"));
  window->showPage(ui::PageId::Browse);
  ASSERT_TRUE(window->select("global_step"));
  settle();
  EXPECT_EQ(textOf("title"), "global_step");
}

std::vector<unsigned> seeds() {
  if (qEnvironmentVariableIsSet("MONKEY_SEED"))
    return {static_cast<unsigned>(qEnvironmentVariableIntValue("MONKEY_SEED"))};
  return {0, 1, 2, 3, 4, 5};
}

INSTANTIATE_TEST_SUITE_P(Seeds, Monkey, testing::ValuesIn(seeds()));

}  // namespace
}  // namespace ckptscope::test
