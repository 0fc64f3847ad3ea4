// Clicks and types at random, without waiting for jobs, while the files change underneath. A crash,
// a warning from Qt or a model that breaks its contract fails it.

#include <random>

#include <QAbstractButton>
#include <QApplication>
#include <QDialog>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <QMessageBox>
#include <QPointer>
#include <QTimer>

#include "tests/support/window_driver.h"
#include "widgets/common/text.h"
#include "widgets/compare/compare_page.h"
#include "widgets/start/start_page.h"

namespace ckptscope::test {
namespace {

// NOLINTNEXTLINE(misc-multiple-inheritance): it is how GoogleTest gives a fixture parameters.
class Monkey : public WindowDriver, public testing::WithParamInterface<unsigned> {
 protected:
  Monkey() {
    // These wait in event loops of their own.
    QObject::connect(&m_closer, &QTimer::timeout, [this] {
      if (QWidget* popup = QApplication::activePopupWidget()) popup->close();
      QWidget* modal = QApplication::activeModalWidget();
      if (modal != nullptr && !modal->testAttribute(Qt::WA_DeleteOnClose)) answer(*modal);
    });
    m_closer.start(2);
    keepOutOfSamples();
  }

  // Other tests read their files, which the monkey would change.
  void keepOutOfSamples() {
    QObject::disconnect(window->findChild<ui::StartPage*>(), &ui::StartPage::sampleChosen, nullptr,
                        nullptr);
    for (QMenu* menu : window->findChildren<QMenu*>()) {
      if (menu->title().contains(u"Samples")) menu->clear();
    }
    QObject::connect(&session, &ui::Session::documentChanged, window.get(), [this] {
      ASSERT_THAT(session.location().folder.string(),
                  testing::Not(testing::HasSubstr("share/ckptscope/samples")));
    });
  }

  int below(size_t end) { return static_cast<int>(m_random() % end); }

  template <typename List>
  auto anyOf(const List& list) {
    return list[below(std::size(list))];
  }

  void answer(QWidget& dialog) {
    if (const auto* question = qobject_cast<QMessageBox*>(&dialog)) {
      anyOf(question->buttons())->click();
      return;
    }
    auto* files = qobject_cast<QFileDialog*>(&dialog);
    if (files == nullptr || files->acceptMode() != QFileDialog::AcceptSave) {
      dialog.hide();
      return;
    }
    files->findChild<QLineEdit*>()->setText(
        ui::fromPath(folder / ("out" + std::to_string(++m_outputs))));
    static_cast<QDialog*>(files)->accept();
  }

  QWidget& top() const {
    QWidget* modal = QApplication::activeModalWidget();
    return modal != nullptr ? *modal : *window;
  }

  void clickSomewhere() {
    QWidgetList widgets = top().findChildren<QWidget*>();
    widgets.removeIf([](const QWidget* widget) {
      return !widget->isVisible() || widget->size().isEmpty() || widget->layout() != nullptr;
    });
    const QPointer widget = anyOf(widgets);
    const QPoint position(below(widget->width()), below(std::min(widget->height(), 300)));
    QTest::mouseClick(widget, Qt::LeftButton, {}, position);
    if (!widget.isNull() && below(6) == 0) QTest::mouseDClick(widget, Qt::LeftButton, {}, position);
  }

  void pressAnyKey() {
    constexpr std::array kKeys = {Qt::Key_Down,   Qt::Key_Down,  Qt::Key_Up,        Qt::Key_Right,
                                  Qt::Key_End,    Qt::Key_Space, Qt::Key_Return,    Qt::Key_Tab,
                                  Qt::Key_Escape, Qt::Key_F2,    Qt::Key_Delete,    Qt::Key_Plus,
                                  Qt::Key_1,      Qt::Key_E,     Qt::Key_ParenLeft, Qt::Key_Slash};
    QTest::keyClick(top().focusWidget() != nullptr ? top().focusWidget() : &top(), anyOf(kKeys));
  }

  void chooseAnyMenuItem() {
    if (&top() != window.get()) return;
    QList<QAction*> items = window->menuBar()->actions();
    for (qsizetype i = 0; i < items.size(); ++i) {
      if (const QMenu* menu = QMenu::menuInAction(items[i]);
          menu != nullptr && items[i]->isVisible())
        items << menu->actions();
    }
    items.removeIf([](const QAction* item) {
      return !item->isEnabled() || item->text().contains(u"Quit") ||
             item->text().contains(u"About");
    });
    anyOf(items)->trigger();
  }

  void disturbAFile(const fs::path& original, const fs::path& run) {
    const fs::path source = anyOf(ListFolder(original));
    const fs::path file = run / source.filename();
    const std::string bytes = ReadBytes(source);
    fs::remove(below(2) == 0 ? file : fs::path());
    if (below(4) > 0)
      WriteBytes(file, below(2) == 0 ? bytes : bytes.substr(0, below(bytes.size() + 1)));
  }

 private:
  std::mt19937 m_random{GetParam()};
  int m_outputs = 0;
  QTimer m_closer;
};

TEST_P(Monkey, LeavesTheWindowWorking) {
  const fs::path original =
      anyOf(std::array{SamplePath("diverged"), SamplePath("keyed"), Fixture("tf219_keras3_adam")});
  const fs::path run = folder.CopyOf(original);
  open(run);
  for (int move = 0; move < 400; ++move) {
    const int kind = below(40);
    if (kind == 0) disturbAFile(original, run);
    if (kind == 1 && &top() == window.get()) window->showPage(static_cast<ui::PageId>(below(4)));
    if (kind == 2 && &top() == window.get()) session.open(run);
    if (kind == 3)
      window->comparePage().document().setPath(1, run / anyOf(SavesIn(original)).prefix.filename());
    if (kind == 4 && &top() != window.get()) top().close();
    if (kind >= 5 && kind < 11) chooseAnyMenuItem();
    if (kind >= 11) kind < 26 ? clickSomewhere() : pressAnyKey();
    QTest::qWait(below(3));
  }
  while (&top() != window.get()) top().close();

  // The layout is as the monkey left it, but a sound save must show as ever.
  session.runner().interruptAll();
  settle();
  session.edits().undoStack().setClean();
  open(Fixture("tf1_ctr_run"));
  window->showPage(ui::PageId::Browse);
  ASSERT_TRUE(window->select("global_step"));
  settle();
  EXPECT_EQ(textOf("title"), "global_step");
}

INSTANTIATE_TEST_SUITE_P(Seeds, Monkey, testing::Range(0U, 6U));

}  // namespace
}  // namespace ckptscope::test
