// The menus and the tool bar of MainWindow.

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QMessageBox>
#include <QStatusBar>
#include <QToolBar>

#include "app/gui/main_window.h"
#include "app/gui/preferences.h"
#include "app/gui/report_exporter.h"
#include "app/gui/save_picker.h"
#include "app/gui/shortcuts_dialog.h"
#include "widgets/browse/edit_commands.h"
#include "widgets/browse/exporter.h"
#include "widgets/browse/findings_dock.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/compare/compare_page.h"
#include "widgets/edit/changes_dock.h"
#include "widgets/edit/edit_saver.h"
#include "widgets/history/history_page.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/activity_indicator.h"
#include "widgets/start/start_page.h"
#include "widgets/views/tensor_view.h"
#include "widgets/warmstart/warm_start_page.h"

namespace ckptscope::ui {
namespace {

void enableBySelection(QAction* action, const VariableTree& tree, std::function<bool()> applies) {
  action->setEnabled(false);
  QObject::connect(&tree, &VariableTree::nodeSelected, action,
                   [action, applies = std::move(applies)] { action->setEnabled(applies()); });
}

}  // namespace

void MainWindow::createPageActions() {
  auto* group = new QActionGroup(this);
  for (const auto& [title, page, key] : {std::tuple(tr("&Browse"), PageId::Browse, Qt::Key_1),
                                         {tr("C&ompare"), PageId::Compare, Qt::Key_2},
                                         {tr("&History"), PageId::History, Qt::Key_3},
                                         {tr("&Warm Start"), PageId::WarmStart, Qt::Key_4}}) {
    QAction* action = group->addAction(title);
    action->setCheckable(true);
    action->setShortcut(Qt::CTRL | key);
    action->setToolTip(u"%1 (%2)"_s.arg(action->iconText(),
                                        action->shortcut().toString(QKeySequence::NativeText)));
    connect(action, &QAction::triggered, this, [this, chosen = page] { showPage(chosen); });
  }
  m_pageSwitches = group->actions();
  m_toolBar->addActions(m_pageSwitches);
  m_toolBar->addSeparator();
}

void MainWindow::createFileMenu() {
  QMenu* menu = menuBar()->addMenu(tr("&File"));
  QAction* folder = menu->addAction(themedIcon("folder"), tr("&Open Folder…"), QKeySequence::Open,
                                    this, [this] { askAndOpen(true); });
  folder->setToolTip(tr("Open a run or a model folder (Ctrl+O)"));
  QAction* file =
      menu->addAction(themedIcon("file"), tr("Open &File…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O, this,
                      [this] { askAndOpen(false); });
  file->setToolTip(tr("Open a checkpoint by choosing any of its files (Ctrl+Shift+O)"));
  QAction* url = menu->addAction(themedIcon("cloud"), tr("Open &URL…"), Qt::CTRL | Qt::Key_U, this,
                                 &MainWindow::askForUrl);
  url->setToolTip(tr("Open a checkpoint in a bucket, on Hugging Face or on a server (Ctrl+U)"));
  m_openActions = {folder, file, url};
  QMenu* recent = menu->addMenu(tr("Open &Recent"));
  connect(recent, &QMenu::aboutToShow, this, [this, recent] { fillRecentMenu(*recent); });
  QMenu* samples = menu->addMenu(tr("Open &Sample"));
  for (const Sample& sample : bundledSamples())
    samples->addAction(sample.title, this, [this, sample] { openSample(sample); });
  samples->setDisabled(samples->isEmpty());

  menu->addSeparator();
  menu->addActions({m_savePicker->previousAction(), m_savePicker->nextAction()});
  QAction* reload = menu->addAction(themedIcon("reload"), tr("Re&load"), Qt::Key_F5, this, [this] {
    m_session.reload();
    for (Page* page : pages()) page->reload();
  });
  reload->setToolTip(tr("Reload this save and look for new saves (F5)"));
  menu->addSeparator();
  m_rewriteState = new QAction(tr("Rewrite S&tate File…"), this);
  m_rewriteState->setStatusTip(
      tr("Choose the save that training resumes from, or fix the paths of a moved run"));
  connect(m_rewriteState, &QAction::triggered, this,
          [this] { offerStateRewrite(m_session.save()->address.path()); });
  const QList<QAction*> saving = {m_saver->saveAs, m_saver->applyRecipe, m_saver->saveRecipe};
  menu->addActions(saving);
  menu->addAction(m_rewriteState);
  m_pageActions[PageId::Browse] << saving;
  m_pageActions[PageId::Compare] << saving;
  menu->addSeparator();
  m_documentActions << m_exporter->actions();
  menu->addActions(m_exporter->actions());
  m_browse->treePane().tree().addActions(m_exporter->actions());
  QAction* plot = menu->addAction(themedIcon("export"), tr("&Export Plot…"),
                                  Qt::CTRL | Qt::SHIFT | Qt::Key_E, this, &MainWindow::exportPlot);
  auto* reporter = new ReportExporter(m_session, *this);
  connect(reporter, &ReportExporter::finished, m_messages, &MessageBar::showMessage);
  QAction* report = menu->addAction(tr("Export Report…"), Qt::CTRL | Qt::SHIFT | Qt::Key_R, this,
                                    [this, reporter] { reporter->askAndExport(m_page); });
  report->setStatusTip(tr("Write one HTML page about this checkpoint, comparison or run"));
  m_documentActions << reload << plot << report;
  menu->addActions({m_compare->exportAction(), m_warmStart->exportAction()});
  for (const PageId page : {PageId::Browse, PageId::Compare, PageId::History})
    m_pageActions[page] << plot << report;
  m_pageActions[PageId::Browse] << m_exporter->actions();
  m_pageActions[PageId::Compare] << m_compare->exportAction();
  menu->addSeparator();
  const PlanCommands& plan = m_warmStart->commands();
  menu->addActions({plan.startOver, plan.open, plan.save, plan.saveAs});
  m_pageActions[PageId::WarmStart] << plan.startOver << plan.save << plan.saveAs
                                   << m_warmStart->exportAction();
  menu->addSeparator();
  m_documentActions << menu->addAction(tr("&Close"), Qt::CTRL | Qt::Key_W, this, [this] {
    m_session.close();
    if (!m_session.document()) showPage(PageId::Browse);
  });
  menu->addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, this, &QWidget::close);
  m_toolBar->addActions({folder, reload});
}

void MainWindow::createEditMenu() {
  const TreePane::Actions& tree = m_browse->treePane().commands();
  QMenu* menu = menuBar()->addMenu(tr("&Edit"));
  menu->addActions({m_editCommands->undoAction(), m_editCommands->redoAction()});
  menu->addActions(m_editCommands->actions());
  menu->addAction(m_changes->compareAction());
  menu->addSeparator();
  menu->addAction(tree.copyName);
  menu->addSeparator();
  menu->addAction(tree.find);
  m_documentActions << tree.find << tree.jump;
  const TensorPanel* panel = &m_browse->tensorPanel();
  enableBySelection(menu->addAction(tr("&Go to Element…"), Qt::CTRL | Qt::Key_G, panel,
                                    &TensorPanel::askForIndex),
                    m_browse->treePane().tree(), [panel] { return panel->hasViews(); });
  m_pageActions[PageId::Browse] << menu->actions();
  m_pageActions[PageId::Compare] << m_editCommands->undoAction() << m_editCommands->redoAction();
  menu->addActions({m_compare->filterAction(), m_history->filterAction()});
  m_pageActions[PageId::Compare] << m_compare->filterAction();
  m_pageActions[PageId::History] << m_history->filterAction();
  menu->addAction(tree.jump);
  QAction* link = menu->addAction(tr("Copy Lin&k"), Qt::CTRL | Qt::SHIFT | Qt::Key_C, this, [this] {
    QGuiApplication::clipboard()->setText(viewState().commandLine());
    statusBar()->showMessage(tr("Copied a command line that opens this view."), 4000);
  });
  link->setStatusTip(tr("Copy a command line that opens this checkpoint, page, selection and tab"));
  m_documentActions << link;
  menu->addActions(m_warmStart->editActions());
  m_pageActions[PageId::WarmStart] << m_warmStart->editActions();
  menu->addSeparator();
  menu->addAction(m_activity->cancelAction());
}

void MainWindow::createViewMenu() {
  const TreePane::Actions& tree = m_browse->treePane().commands();
  QMenu* menu = menuBar()->addMenu(tr("&View"));
  menu->addActions(m_pageSwitches);
  menu->addSeparator();
  const QList<QAction*> docks = {m_findings->summaryAction(), m_changes->summaryAction()};
  menu->addActions(docks);
  m_documentActions << m_pageSwitches << docks;
  const qsizetype firstOfBrowse = menu->actions().size();
  menu->addActions(
      {tree.keys, tree.flat, tree.expandAll, tree.collapseAll, m_browse->overviewAction()});
  menu->addMenu(tr("&Columns"))->addActions(m_browse->treePane().tree().columns().actions());
  menu->addSeparator();
  TensorPanel* panel = &m_browse->tensorPanel();
  for (size_t i = 0; i < panel->views().size(); ++i) {
    QAction* view =
        menu->addAction(panel->views()[i]->title(),
                        i < 10 ? QKeySequence(tr("Alt+%1").arg((i + 1) % 10)) : QKeySequence(),
                        panel, [panel, i] { panel->showView(i); });
    enableBySelection(view, m_browse->treePane().tree(), [panel, i] { return panel->offers(i); });
  }
  m_pageActions[PageId::Browse] << menu->actions().sliced(firstOfBrowse);
  menu->addSeparator();
  QMenu* themes = menu->addMenu(tr("&Theme"));
  auto* group = new QActionGroup(themes);
  for (const auto& [name, theme] : {std::pair(tr("&System"), Theme::System),
                                    {tr("&Light"), Theme::Light},
                                    {tr("&Dark"), Theme::Dark}}) {
    QAction* action = group->addAction(themes->addAction(name, this, [this, chosen = theme] {
      applyTheme(chosen);
      storeTheme(m_settings, chosen);
    }));
    action->setCheckable(true);
    action->setChecked(theme == storedTheme(m_settings));
  }
  menu->addAction(tr("&Reset Layout"), this, &MainWindow::resetLayout);
}

void MainWindow::createHelpMenu() {
  QMenu* menu = menuBar()->addMenu(tr("&Help"));
  menu->addAction(tr("&Keyboard Shortcuts"), Qt::Key_F1, this, [this] {
    QHash<const QAction*, QStringList> pagesOf;
    for (const auto& [page, actions] : m_pageActions) {
      for (const QAction* action : actions)
        pagesOf[action] << m_pageSwitches[static_cast<int>(page)]->iconText();
    }
    (new ShortcutsDialog(*menuBar(), pagesOf, this))->open();
  });
  menu->addAction(tr("&About ckptscope"), this, [this] {
    QMessageBox::about(
        this, tr("About ckptscope"),
        tr("ckptscope %1\n\nA browser and editor for machine-learning checkpoints. Free "
           "software under the GNU GPL, "
           "version 3 or later. Built with Qt and QCustomPlot.")
            .arg(QCoreApplication::applicationVersion()));
  });
  menu->addAction(tr("About &Qt"), &QApplication::aboutQt);
}

void MainWindow::fillRecentMenu(QMenu& menu) {
  menu.clear();
  const QStringList paths = recentPaths(m_settings);
  for (const QString& path : paths) {
    menu.addAction(withoutMnemonics(displayText(path.toStdString())), this,
                   [this, path] { open(path); });
  }
  menu.addSeparator();
  menu.addAction(tr("&Clear List"), this,
                 [this] {
                   clearRecentPaths(m_settings);
                   m_session.setRecentPaths({});
                   m_start->setRecent({});
                 })
      ->setDisabled(paths.isEmpty());
}

}  // namespace ckptscope::ui
