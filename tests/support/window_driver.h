#pragma once

#include <functional>
#include <memory>
#include <ostream>

#include <QLabel>
#include <QMessageBox>
#include <QSettings>
#include <QTest>

#include "app/gui/main_window.h"
#include "tests/support/files.h"

// Without this, GoogleTest prints a QString as raw bytes.
inline void PrintTo(const QString& text, std::ostream* out) {
  *out << '"' << text.toStdString() << '"';
}

namespace ckptscope::test {

// Drives the real window by mouse and keyboard. Each step waits for the jobs that it starts.
class WindowDriver : public testing::Test {
 protected:
  WindowDriver();

  void quit();
  // Closes the window and starts another with the same settings.
  void restart();
  // Like restart(), but the window gets no close event.
  void crash();
  // Turns off the model testers, which walk the whole model at each change.
  void withoutModelTesters() { m_modelTesters.reset(); }
  void open(const fs::path& path);
  void settle();
  static bool waitFor(const std::function<bool()>& condition);

  // The visible widget of that type, and with that object or accessible name if one is given.
  template <typename Widget>
  Widget& shown(const char* name = "") const {
    return static_cast<Widget&>(findShown(Widget::staticMetaObject, QString::fromUtf8(name)));
  }
  QAbstractButton& shownButton(const char* text) const;
  std::string textOf(const char* labelName) const;
  // The text of all visible labels, one per line.
  std::string visibleText() const;

  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void type(const char* text);
  void click(QWidget& widget, QPoint position = {});
  // Unlike push(), this does not wait for the jobs that the click starts.
  void clickButton(const char* text);
  void push(const char* button);
  void fill(const char* field, const std::string& text);
  void clickTab(const char* title);
  void clickLink(const char* list, int row);
  // Finds the item by its text, without ampersands.
  void chooseMenuItem(const char* text);
  void chooseOption(const char* comboName, int steps);
  void chooseOption(const char* comboName, const char* text);
  // Sets the answer for the file dialog that the next step opens.
  static void answerFileDialog(const fs::path& path) { answerFileDialogs({path}); }
  static void answerFileDialogs(std::vector<fs::path> paths);
  static void answerQuestion(QMessageBox::StandardButton answer);
  // Uses the menu of a CheckpointButton to choose a checkpoint by one of its files.
  void chooseCheckpoint(const char* button, const fs::path& file);
  // Uses the Ctrl+P popup.
  void jumpTo(const char* name);

  ui::VariableTree& tree() const { return window->browsePage().treePane().tree(); }
  // The text of each row that is not inside a collapsed scope.
  std::vector<std::string> rows(ui::Column column = ui::Column::Name) const;
  QModelIndex row(const char* path, ui::Column column = ui::Column::Name) const;

  // One column of a table.
  std::vector<std::string> rowsOf(const char* table, int column = 0) const;
  std::vector<std::string> rowsOf(const char* table, const char* column) const;

  TempFolder folder;
  QSettings settings;
  ui::Session session;
  std::unique_ptr<ui::MainWindow> window;

 private:
  QWidget& findShown(const QMetaObject& type, const QString& name) const;
  QWidget& focused() const;

  TempFolder m_cache;
  std::unique_ptr<QObject> m_modelTesters;  // Destroyed before the models.
};

}  // namespace ckptscope::test
