#pragma once

#include <QMainWindow>

#include "widgets/browse/browse_page.h"
#include "widgets/session/session.h"

class QSettings;

namespace ckptscope::ui {

class ActivityIndicator;
class ChoicePage;
class Exporter;
class FindingsDock;
class MessageBar;
class SavePicker;
class StartPage;

// Wires the pages, menus and messages to a session. Both arguments must outlive it.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow(Session& session, QSettings& settings);

  BrowsePage& browsePage() const { return *m_browse; }
  void showError(const QString& message);

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void createFileMenu();
  void createEditMenu();
  void createViewMenu();
  void createHelpMenu();
  void fillRecentMenu(QMenu& menu);
  void connectSession();

  void open(const QString& path);
  void askAndOpen(bool folder);
  void showCurrentPage();
  void showDocument();
  void offerChoice(const Location& location, bool everySave);
  void exportPlot();
  void restoreLayout();
  void resetLayout();

  Session& m_session;
  QSettings& m_settings;
  MessageBar* m_messages;
  QStackedWidget* m_pages;
  StartPage* m_start = nullptr;
  ChoicePage* m_choice;
  BrowsePage* m_browse;
  SavePicker* m_savePicker;
  ActivityIndicator* m_activity;
  FindingsDock* m_findings;
  Exporter* m_exporter;
  QToolBar* m_toolBar;
  QList<QAction*> m_openActions;
  QList<QAction*> m_documentActions;  // Enabled while something is open.
};

}  // namespace ckptscope::ui
