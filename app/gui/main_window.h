#pragma once

#include <array>
#include <map>

#include <QMainWindow>

#include "app/gui/view_state.h"
#include "widgets/browse/browse_page.h"
#include "widgets/session/session.h"

class QSettings;

namespace ckptscope::ui {

class ActivityIndicator;
class ChangesDock;
class ChoicePage;
class ComparePage;
class EditCommands;
class EditSaver;
class Exporter;
class FindingsDock;
class HistoryPage;
class MessageBar;
class RecoveryBar;
class SavePicker;
class StartPage;
class WarmStartPage;
struct Sample;

// Connects the pages, menus and messages to a session. Both arguments must outlive the window.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow(Session& session, QSettings& settings);

  BrowsePage& browsePage() const { return *m_browse; }
  ComparePage& comparePage() const { return *m_compare; }
  HistoryPage& historyPage() const { return *m_history; }
  WarmStartPage& warmStartPage() const { return *m_warmStart; }
  // Keeps the selected variable selected on the new page.
  void showPage(PageId page);
  // Selects `name` on the Browse page and the current page. Returns false if the open checkpoint
  // has no such name.
  bool select(const std::string& name);
  // Returns false if the current page has no such tab.
  bool showTab(const QString& title);
  void showError(const QString& message);

  ViewState viewState() const;
  // Opens what was open when the window last closed.
  void resume();

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  // In main_window_menus.cpp.
  void createPageActions();
  void createFileMenu();
  void createEditMenu();
  void createViewMenu();
  void createHelpMenu();
  void fillRecentMenu(QMenu& menu);

  void connectSession();
  void connectPages();
  void connectEditing();
  // In the order of PageId.
  std::array<Page*, 4> pages() const;
  Page& currentPage() const { return *pages().at(static_cast<size_t>(m_page)); }

  void open(const QString& path);
  // `hint` is shown until the page changes.
  void openView(const ViewState& view, const QString& hint = {});
  void openSample(const Sample& sample);
  void askAndOpen(bool folder);
  void showCurrentPage();
  void showDocument();
  void showTitle();
  void connectRemote();
  void showDownload();
  void askForUrl();
  QString nameOfSave() const;
  void offerChoice(const Location& location, bool everySave);
  void offerStateRewrite(const std::filesystem::path& latest);
  void exportPlot();
  void restoreLayout();
  void resetLayout();

  Session& m_session;
  QSettings& m_settings;
  MessageBar* m_messages;
  MessageBar* m_download;
  QAction* m_acceptDownload;
  QStackedWidget* m_pages;
  StartPage* m_start = nullptr;
  ChoicePage* m_choice;
  BrowsePage* m_browse;
  ComparePage* m_compare;
  HistoryPage* m_history;
  WarmStartPage* m_warmStart;
  SavePicker* m_savePicker;
  ActivityIndicator* m_activity;
  FindingsDock* m_findings;
  Exporter* m_exporter;
  EditCommands* m_editCommands;
  EditSaver* m_saver;
  ChangesDock* m_changes;
  RecoveryBar* m_recovery;
  QToolBar* m_toolBar;
  std::filesystem::path m_lastSaved;
  QString m_hint;  // The last message that is about one page, and goes when the page changes.
  PageId m_page = PageId::Browse;
  std::weak_ptr<const Model> m_announced;           // The last save whose opening was handled.
  QList<QAction*> m_pageSwitches;                   // In the order of PageId.
  std::map<PageId, QList<QAction*>> m_pageActions;  // Visible only on that page.
  QList<QAction*> m_openActions;
  QAction* m_rewriteState = nullptr;
  QList<QAction*> m_documentActions;  // Enabled while a checkpoint is open.
};

}  // namespace ckptscope::ui
