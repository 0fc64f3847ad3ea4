#include "tests/support/window_driver.h"

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QPushButton>
#include <QTabBar>
#include <QTimer>
#include <QTreeWidget>

#include "widgets/common/text.h"
#include "widgets/common/theme.h"

namespace ckptscope::test {

WindowDriver::WindowDriver()
    : settings(ui::fromPath(folder / "settings.ini"), QSettings::IniFormat) {
  qputenv("CKPT_CACHE_DIR", m_cache.path().c_str());
  ui::applyTheme(ui::Theme::Light);
  restart();
}

void WindowDriver::quit() {
  if (window) window->close();
  m_modelTesters = std::make_unique<QObject>();
  window.reset();
  session.close();
}

void WindowDriver::crash() {
  m_modelTesters.reset();
  window.reset();
  restart();
}

void WindowDriver::restart() {
  quit();
  window = std::make_unique<ui::MainWindow>(session, settings);
  for (const QAbstractItemView* view : window->findChildren<QAbstractItemView*>()) {
    if (qobject_cast<const QHeaderView*>(view) != nullptr) continue;
    new QAbstractItemModelTester(view->model(),
                                 QAbstractItemModelTester::FailureReportingMode::Warning,
                                 m_modelTesters.get());
  }
  window->show();
  EXPECT_TRUE(QTest::qWaitForWindowActive(window.get()));
}

void WindowDriver::open(const fs::path& path) {
  session.open(path);
  settle();
}

void WindowDriver::settle() {
  do {
    ASSERT_TRUE(waitFor([&] { return session.runner().isIdle(); }));
    QCoreApplication::processEvents();
  } while (!session.runner().isIdle());
}

bool WindowDriver::waitFor(const std::function<bool()>& condition) {
  return QTest::qWaitFor(condition, 60'000);
}

std::string WindowDriver::textOf(const char* labelName) const {
  return shown<QLabel>(labelName).text().toStdString();
}

std::string WindowDriver::visibleText() const {
  std::string text;
  for (const QLabel* label : window->findChildren<QLabel*>()) {
    if (label->isVisible()) text += label->text().toStdString() + '\n';
  }
  return text;
}

void WindowDriver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  // Without a window manager, the window is not reactivated after a dialog, and shortcuts need an
  // active window.
  if (QApplication::activePopupWidget() == nullptr && !window->isActiveWindow()) {
    window->activateWindow();
    EXPECT_TRUE(QTest::qWaitForWindowActive(window.get()));
  }
  QTest::keyClick(&focused(), key, modifiers);
  settle();
}

void WindowDriver::type(const char* text) {
  QTest::keyClicks(&focused(), QString::fromUtf8(text));
  settle();
}

void WindowDriver::click(QWidget& widget, QPoint position) {
  QTest::mouseClick(&widget, Qt::LeftButton, {}, position);
  settle();
}

QAbstractButton& WindowDriver::shownButton(const char* text) const {
  for (QAbstractButton* button : window->findChildren<QAbstractButton*>()) {
    if (button->isVisible() && button->text() == QString::fromUtf8(text)) return *button;
  }
  throw std::runtime_error(std::string("no button ") + text);
}

void WindowDriver::push(const char* button) {
  clickButton(button);
  settle();
}

void WindowDriver::fill(const char* field, const std::string& text) {
  shown<QLineEdit>(field).setText(QString::fromStdString(text));
  settle();
}

void WindowDriver::clickButton(const char* text) {
  QAbstractButton& button = shownButton(text);
  QTest::mouseClick(&button, Qt::LeftButton, {}, {6, button.height() / 2});
}

void WindowDriver::clickTab(const char* title) {
  for (QTabBar* bar : window->findChildren<QTabBar*>()) {
    for (int tab = 0; bar->isVisible() && tab < bar->count(); ++tab) {
      if (!bar->isTabVisible(tab) || bar->tabText(tab) != QString::fromUtf8(title)) continue;
      click(*bar, bar->tabRect(tab).center());
      return;
    }
  }
  FAIL() << "no tab " << title;
}

void WindowDriver::clickLink(const char* list, int row) {
  auto& links = shown<QListWidget>(list);
  ASSERT_LT(row, links.count());
  click(*links.viewport(), links.visualItemRect(links.item(row)).center());
}

void WindowDriver::chooseMenuItem(const char* text) {
  for (const QMenu* menu : window->findChildren<QMenu*>()) {
    for (QAction* action : menu->actions()) {
      if (action->text().remove(u'&') != QString::fromUtf8(text) || !action->isEnabled()) continue;
      action->trigger();
      settle();
      return;
    }
  }
  FAIL() << "no menu item " << text;
}

void WindowDriver::chooseOption(const char* comboName, int steps) {
  auto& combo = shown<QComboBox>(comboName);
  for (int i = 0; i < std::abs(steps); ++i)
    QTest::keyClick(&combo, steps > 0 ? Qt::Key_Down : Qt::Key_Up);
  settle();
}

// NOLINTNEXTLINE(misc-no-recursion): it only starts a timer.
void WindowDriver::answerFileDialogs(std::vector<fs::path> paths) {
  if (paths.empty()) return;
  QTimer::singleShot(0, [paths = std::move(paths)] {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    if (dialog == nullptr) {
      answerFileDialogs(paths);  // It may follow a job.
      return;
    }
    dialog->findChild<QLineEdit*>()->setText(ui::fromPath(paths.front()));
    QObject::connect(dialog, &QObject::destroyed,
                     [paths] { answerFileDialogs({paths.begin() + 1, paths.end()}); });
    dialog->accept();
  });
}

void WindowDriver::chooseCheckpoint(const char* button, const fs::path& file) {
  QMenu& menu = *shown<QPushButton>(button).menu();
  Q_EMIT menu.aboutToShow();
  answerFileDialog(file);
  menu.actions().at(1)->trigger();
  settle();
}

std::vector<std::string> WindowDriver::rowsOf(const char* table, int column) const {
  std::vector<std::string> texts;
  auto& view = shown<QTreeView>(table);
  if (auto* items = qobject_cast<QTreeWidget*>(&view)) {
    for (QTreeWidgetItemIterator row(items); *row != nullptr; ++row)
      texts.push_back((*row)->text(column).toStdString());
    return texts;
  }
  for (int row = 0; row < view.model()->rowCount(); ++row)
    texts.push_back(view.model()->index(row, column).data().toString().toStdString());
  return texts;
}

std::vector<std::string> WindowDriver::rowsOf(const char* table, const char* column) const {
  const QAbstractItemModel& model = *shown<QTreeView>(table).model();
  for (int i = 0; i < model.columnCount(); ++i) {
    if (model.headerData(i, Qt::Horizontal).toString() == QString::fromUtf8(column))
      return rowsOf(table, i);
  }
  ADD_FAILURE() << table << " has no column " << column;
  return {};
}

void WindowDriver::chooseOption(const char* comboName, const char* text) {
  const auto& combo = shown<QComboBox>(comboName);
  const int wanted = combo.findText(QString::fromUtf8(text));
  ASSERT_GE(wanted, 0) << comboName << " has no option " << text;
  chooseOption(comboName, wanted - combo.currentIndex());
}

// NOLINTNEXTLINE(misc-no-recursion): it only starts a timer.
void WindowDriver::answerQuestion(QMessageBox::StandardButton answer) {
  QTimer::singleShot(0, [answer] {
    auto* question = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
    if (question == nullptr) {
      answerQuestion(answer);  // It may follow a job.
      return;
    }
    question->button(answer)->click();
  });
}

void WindowDriver::jumpTo(const char* name) {
  press(Qt::Key_P, Qt::ControlModifier);
  type(name);
  press(Qt::Key_Return);
}

std::vector<std::string> WindowDriver::rows(ui::Column column) const {
  std::vector<std::string> texts;
  for (QModelIndex index = tree().model()->index(0, 0); index.isValid();
       index = tree().indexBelow(index)) {
    texts.push_back(
        index.siblingAtColumn(static_cast<int>(column)).data().toString().toStdString());
  }
  return texts;
}

QModelIndex WindowDriver::row(const char* path, ui::Column column) const {
  return tree().variables().indexOf(tree().variables().document()->tree.Find(path).value(),
                                    static_cast<int>(column));
}

QWidget& WindowDriver::findShown(const QMetaObject& type, const QString& name) const {
  for (QWidget* widget : window->findChildren<QWidget*>()) {
    const bool isNamed =
        name.isEmpty() || widget->objectName() == name || widget->accessibleName() == name;
    if (widget->isVisible() && widget->metaObject()->inherits(&type) && isNamed) return *widget;
  }
  throw std::runtime_error(std::string("no visible ") + type.className() + " " +
                           name.toStdString());
}

QWidget& WindowDriver::focused() const {
  QWidget* top = QApplication::activePopupWidget() != nullptr ? QApplication::activePopupWidget()
                                                              : window.get();
  return top->focusWidget() != nullptr ? *top->focusWidget() : *top;
}

}  // namespace ckptscope::test
