#include "app/gui/main_window.h"

#include <utility>

#include <QActionGroup>
#include <QApplication>
#include <QDropEvent>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>
#include <QStatusBar>
#include <QToolBar>
#include <QVBoxLayout>

#include "app/gui/preferences.h"
#include "app/gui/save_picker.h"
#include "widgets/browse/exporter.h"
#include "widgets/browse/findings_dock.h"
#include "widgets/browse/tensor_view.h"
#include "widgets/common/activity_indicator.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/compare/compare_page.h"
#include "widgets/edit/changes_dock.h"
#include "widgets/edit/edit_commands.h"
#include "widgets/edit/edit_saver.h"
#include "widgets/edit/recovery_bar.h"
#include "widgets/edit/state_dialog.h"
#include "widgets/history/history_page.h"
#include "widgets/plots/figure.h"
#include "widgets/start/choice_page.h"
#include "widgets/start/samples.h"
#include "widgets/start/start_page.h"
#include "widgets/warmstart/warm_start_page.h"

namespace ckptscope::ui {
namespace {

constexpr QSize kFirstSize(1280, 800);

QString droppedPath(const QMimeData& data) { return data.urls().value(0).toLocalFile(); }

QString problemsText(const Checkpoint& checkpoint) {
  constexpr size_t kMostShown = 3;
  const auto problems = checkpoint.problems();
  QStringList lines;
  for (const absl::Status& problem : problems.first(std::min(kMostShown, problems.size())))
    lines << errorText(problem);
  if (problems.size() > kMostShown)
    lines << MainWindow::tr("… and %1 more.").arg(problems.size() - kMostShown);
  return lines.join(u'\n');
}

}  // namespace

MainWindow::MainWindow(Session& session, QSettings& settings)
    : m_session(session),
      m_settings(settings),
      m_messages(new MessageBar),
      m_pages(new QStackedWidget),
      m_choice(new ChoicePage),
      m_browse(new BrowsePage(session)),
      m_compare(new ComparePage(session)),
      m_history(new HistoryPage(session)),
      m_warmStart(new WarmStartPage(session)),
      m_savePicker(new SavePicker(session)),
      m_activity(new ActivityIndicator(session)),
      m_findings(new FindingsDock(session)),
      m_exporter(new Exporter(session, m_browse->treePane(), this)),
      m_editCommands(new EditCommands(session, *m_browse)),
      m_saver(new EditSaver(session, this)),
      m_changes(new ChangesDock(session, *m_editCommands, *m_saver, this)),
      m_recovery(new RecoveryBar(session, settings, this)),
      m_toolBar(addToolBar(tr("Run"))) {
  m_messages->setObjectName(u"messages"_qs);
  m_toolBar->setMovable(false);
  m_toolBar->setIconSize(QSize(1, 1) * (fontMetrics().height() + 1));
  m_toolBar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  m_toolBar->toggleViewAction()->setVisible(false);
  createPageActions();
  createFileMenu();
  createEditMenu();
  createViewMenu();
  createHelpMenu();
  m_toolBar->addWidget(m_savePicker);
  m_toolBar->addActions({m_findings->summaryAction(), m_changes->summaryAction()});
  addDockWidget(Qt::BottomDockWidgetArea, m_findings);
  addDockWidget(Qt::BottomDockWidgetArea, m_changes);
  tabifyDockWidget(m_findings, m_changes);
  m_findings->hide();
  m_changes->hide();
  statusBar()->addPermanentWidget(m_activity);
  statusBar()->setSizeGripEnabled(false);

  m_start = new StartPage(m_openActions);
  for (QWidget* page : std::initializer_list<QWidget*>{m_start, m_choice, m_browse, m_compare,
                                                       m_history, m_warmStart})
    m_pages->addWidget(page);
  setCentralWidget(new QWidget);
  auto* layout = new QVBoxLayout(centralWidget());
  layout->setContentsMargins(8, 8, 8, 0);
  layout->addWidget(m_recovery);
  layout->addWidget(m_messages);
  layout->addWidget(m_pages, 1);
  setAcceptDrops(true);
  setWindowIcon(QIcon(u":/icons/ckptscope.svg"_qs));

  connectSession();
  connectPages();
  connectEditing();
  for (const Figure* figure : findChildren<Figure*>())
    connect(figure, &Figure::exportFailed, this, &MainWindow::showError);
  orderTabsByLayout(centralWidget());
  restoreLayout();
  showDocument();
}

void MainWindow::showPage(PageId page) {
  const std::string path = currentPage().selectedPath();
  const bool isOther = std::exchange(m_page, page) != page;
  showCurrentPage();
  if (isOther && !path.empty()) currentPage().select(path);
}

bool MainWindow::select(const std::string& name) {
  return m_browse->select(name) &&
         (m_page == PageId::Browse || currentPage().select(m_browse->selectedPath()));
}

std::array<Page*, 4> MainWindow::pages() const {
  return {m_browse, m_compare, m_history, m_warmStart};
}

void MainWindow::showError(const QString& message) {
  m_messages->showMessage(MessageBar::Kind::Error, message);
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (!m_warmStart->commands().mayDiscard() || !m_saver->mayDiscard()) {
    event->ignore();
    return;
  }
  m_recovery->forget();
  m_settings.beginGroup(u"layout"_qs);
  m_settings.setValue(u"geometry"_qs, saveGeometry());
  for (const Page* page : pages()) page->saveLayout(m_settings);
  m_settings.endGroup();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (droppedPath(*event->mimeData()).isEmpty()) return;
  // Never a move, after which a file manager would delete the files.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
  event->setDropAction(Qt::CopyAction);
  event->accept();
  open(droppedPath(*event->mimeData()));
}

void MainWindow::createPageActions() {
  auto* group = new QActionGroup(this);
  for (const auto& [title, page, key] : {std::tuple(tr("&Browse"), PageId::Browse, Qt::Key_1),
                                         {tr("C&ompare"), PageId::Compare, Qt::Key_2},
                                         {tr("&History"), PageId::History, Qt::Key_3},
                                         {tr("&Warm Start"), PageId::WarmStart, Qt::Key_4}}) {
    QAction* action = group->addAction(title);
    action->setCheckable(true);
    action->setShortcut(Qt::CTRL | key);
    action->setToolTip(u"%1 (%2)"_qs.arg(action->iconText(),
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
  folder->setToolTip(tr("Open a run or a SavedModel (Ctrl+O)"));
  QAction* file =
      menu->addAction(themedIcon("file"), tr("Open &File…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O, this,
                      [this] { askAndOpen(false); });
  file->setToolTip(tr("Open one save by any of its files (Ctrl+Shift+O)"));
  m_openActions = {folder, file};
  QMenu* recent = menu->addMenu(tr("Open &Recent"));
  connect(recent, &QMenu::aboutToShow, this, [this, recent] { fillRecentMenu(*recent); });
  QMenu* samples = menu->addMenu(tr("Open &Sample"));
  for (const Sample& sample : bundledSamples())
    samples->addAction(sample.title, this, [this, path = sample.path] { open(path); });
  samples->setDisabled(samples->isEmpty());

  menu->addSeparator();
  menu->addActions({m_savePicker->previousAction(), m_savePicker->nextAction()});
  QAction* reload = menu->addAction(themedIcon("reload"), tr("Re&load"), Qt::Key_F5, this, [this] {
    m_session.reload();
    for (Page* page : pages()) page->reload();
  });
  reload->setToolTip(tr("Read this save again and look for new ones (F5)"));
  menu->addSeparator();
  auto* state = new QAction(tr("Rewrite S&tate File…"), this);
  state->setStatusTip(
      tr("Choose the save from which the run goes on, or mend the paths of a run that has moved"));
  connect(state, &QAction::triggered, this,
          [this] { offerStateRewrite(m_session.save()->prefix); });
  const QList<QAction*> saving = {m_saver->saveAs, m_saver->applyRecipe, m_saver->saveRecipe};
  menu->addActions(saving);
  menu->addAction(state);
  m_pageActions[PageId::Browse] << saving;
  m_pageActions[PageId::Compare] << saving;
  menu->addSeparator();
  m_documentActions << state << m_exporter->actions();
  menu->addActions(m_exporter->actions());
  m_browse->treePane().tree().addActions(m_exporter->actions());
  QAction* plot = menu->addAction(themedIcon("export"), tr("&Export Plot…"),
                                  Qt::CTRL | Qt::SHIFT | Qt::Key_E, this, &MainWindow::exportPlot);
  m_documentActions << reload << plot;
  menu->addAction(m_compare->exportAction());
  m_pageActions[PageId::Browse] << m_exporter->actions();
  m_pageActions[PageId::Compare] << m_compare->exportAction();
  menu->addSeparator();
  const PlanCommands& plan = m_warmStart->commands();
  menu->addActions({plan.startOver, plan.open, plan.save, plan.saveAs});
  m_pageActions[PageId::WarmStart] << plan.startOver << plan.save << plan.saveAs;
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
  menu->addActions({tree.find, tree.jump});
  m_documentActions << tree.find << tree.jump
                    << menu->addAction(tr("&Go to Element…"), Qt::CTRL | Qt::Key_G,
                                       &m_browse->tensorPanel(), &TensorPanel::askForIndex);
  m_pageActions[PageId::Browse] << menu->actions();
  m_pageActions[PageId::Compare] << m_editCommands->undoAction() << m_editCommands->redoAction();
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
    m_documentActions << menu->addAction(panel->views()[i]->title(),
                                         QKeySequence(tr("Alt+%1").arg(i + 1)), panel,
                                         [panel, i] { panel->showView(i); });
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
  menu->addAction(tr("&About ckptscope"), this, [this] {
    QMessageBox::about(this, tr("About ckptscope"),
                       tr("ckptscope %1\n\nA browser and editor for TensorFlow checkpoints. Free "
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
                   m_start->setRecent({});
                 })
      ->setDisabled(paths.isEmpty());
}

void MainWindow::connectSession() {
  connect(m_findings, &FindingsDock::chosen, this, [this](const Finding& finding) {
    showPage(PageId::Browse);
    m_browse->showFinding(finding);
  });
  connect(m_exporter, &Exporter::finished, m_messages, &MessageBar::showMessage);
  connect(m_start, &StartPage::pathChosen, this, &MainWindow::open);
  connect(m_choice, &ChoicePage::chosen, &m_session, &Session::openSave);
  connect(m_choice, &ChoicePage::declined, this, &MainWindow::showCurrentPage);
  connect(&m_session, &Session::documentChanged, this, &MainWindow::showDocument);
  connect(&m_session, &Session::choiceNeeded, this, [this](const Location& location) {
    m_messages->clear();
    offerChoice(location, false);
  });
  connect(
      &m_session, &Session::openFailed, this,
      [this](const QString& message, const std::optional<Location>& location) {
        showError(message);
        // One broken save, often the last of a job that was killed, must not hide the others.
        if (location && location->saves.size() > 1 && location->saves != m_session.location().saves)
          offerChoice(*location, true);
      });
}

void MainWindow::connectPages() {
  connect(m_compare, &ComparePage::message, m_messages, &MessageBar::showMessage);
  connect(m_history, &HistoryPage::failed, this, &MainWindow::showError);
  connect(m_history, &HistoryPage::openRequested, this, [this](const std::filesystem::path& save) {
    showPage(PageId::Browse);
    m_session.open(save);
  });
  connect(m_history, &HistoryPage::compareRequested, this,
          [this](const std::filesystem::path& a, const std::filesystem::path& b,
                 const std::string& path) {
            m_compare->document().setPath(0, a);
            m_compare->document().setPath(1, b);
            showPage(PageId::Compare);
            m_compare->select(path);
          });
  connect(m_warmStart, &WarmStartPage::message, m_messages, &MessageBar::showMessage);
  connect(&m_warmStart->document(), &PlanDocument::opened, this, [this] {
    m_messages->clear();
    showPage(PageId::WarmStart);
    if (!m_session.document()) m_session.open(m_warmStart->document().plan().sources.front());
  });
}

void MainWindow::connectEditing() {
  connect(&m_session.edits(), &EditStore::refused, this, &MainWindow::showError);
  connect(&m_session.edits(), &EditStore::recipeChanged, m_messages, &MessageBar::clear);
  connect(m_findings, &FindingsDock::fixRequested, this,
          [this](const Step& step) { m_editCommands->askFor(step); });
  connect(m_changes->summaryAction(), &QAction::triggered, this, [this] {
    if (m_page != PageId::Compare) showPage(PageId::Browse);
  });
  connect(m_changes->compareAction(), &QAction::triggered, this, [this] {
    m_compare->document().compareWithEdited();
    showPage(PageId::Compare);
  });
  connect(m_history, &HistoryPage::averageRequested, this,
          [this](const std::vector<std::filesystem::path>& saves) {
            m_session.open(saves.back(), [this, saves] {
              showPage(PageId::Browse);
              m_editCommands->askFor(
                  {.action = Step::Action::kAverage, .files = {saves.begin(), saves.end() - 1}});
            });
          });
  connect(m_saver, &EditSaver::message, m_messages, &MessageBar::showMessage);
  auto* openSaved = new QAction(tr("Open It"), this);
  auto* makeLatest = new QAction(tr("Make It the Latest…"), this);
  connect(openSaved, &QAction::triggered, this, [this] { m_session.open(m_lastSaved); });
  connect(makeLatest, &QAction::triggered, this, [this] { offerStateRewrite(m_lastSaved); });
  connect(m_saver, &EditSaver::saved, this, [this, openSaved, makeLatest](const Saved& saved) {
    m_lastSaved = saved.path;
    QList<QAction*> offers = {openSaved};
    if (saved.is_beside_other_state) offers << makeLatest;
    const QString wrote = tr("Wrote %1.").arg(displayText(saved.path.native()));
    m_messages->showOffer(MessageBar::Kind::Note,
                          (wrote + u'\n' + linesText(saved.notes)).trimmed(), offers);
  });
  connect(&m_session.edits().undoStack(), &QUndoStack::indexChanged, this, &MainWindow::showTitle);
  connect(&m_session.edits().undoStack(), &QUndoStack::cleanChanged, this, &MainWindow::showTitle);
}

void MainWindow::offerStateRewrite(const std::filesystem::path& latest) {
  auto* dialog = new StateDialog(m_session.runner(), latest, this);
  connect(dialog, &StateDialog::written, this,
          [this](const QString& text) { m_messages->showMessage(MessageBar::Kind::Note, text); });
  dialog->open();
}

void MainWindow::open(const QString& path) { m_session.open(toPath(path)); }

void MainWindow::askAndOpen(bool folder) {
  const QString start = recentPaths(m_settings).value(0).section(u'/', 0, folder ? -3 : -2);
  const QString path =
      folder ? QFileDialog::getExistingDirectory(this, tr("Open a Run or a SavedModel"), start)
             : QFileDialog::getOpenFileName(this, tr("Open a Checkpoint"), start);
  if (!path.isEmpty()) open(path);
}

void MainWindow::showCurrentPage() {
  const bool isOpen = m_session.document() != nullptr;
  QWidget* page = isOpen ? dynamic_cast<QWidget*>(&currentPage()) : m_start;
  // A plan is shown even if its source is gone, so that another can be chosen.
  if (m_page == PageId::WarmStart) page = m_warmStart;
  m_pageSwitches[static_cast<int>(m_page)]->setChecked(true);
  const QList<QAction*> offered = m_pageActions[m_page];
  for (const auto& [owner, actions] : m_pageActions) {
    for (QAction* action : actions) action->setVisible(offered.contains(action));
  }
  m_changes->setOffered(isOpen && (m_page == PageId::Browse || m_page == PageId::Compare));
  m_toolBar->setVisible(isOpen);
  if (!isOpen) m_findings->hide();
  if (m_pages->currentWidget() == page) return;
  m_pages->setCurrentWidget(page);
  (page == m_browse ? &m_browse->treePane().tree() : page)->setFocus();
}

QString MainWindow::nameOfSave() const {
  const Location& location = m_session.location();
  return displayText((location.folder.filename() / location.NameOf(*m_session.save())).native());
}

void MainWindow::showTitle() {
  // Qt takes "[*]" in a title for its modified mark.
  setWindowTitle(m_session.save() != nullptr
                     ? tr("%1[*] – ckptscope").arg(nameOfSave().replace(u"[*]"_qs, u"[*][*]"_qs))
                     : u"ckptscope[*]"_qs);
  setWindowModified(m_session.edits().hasUnsavedSteps());
}

void MainWindow::showDocument() {
  const Save* save = m_session.save();
  const std::shared_ptr<const Model>& original = m_session.edits().original();
  if (std::exchange(m_announced, original).lock() == original && original) return;
  m_messages->clear();
  showTitle();
  for (QAction* action : std::as_const(m_documentActions)) action->setEnabled(save != nullptr);
  if (save != nullptr) {
    const Location& location = m_session.location();
    addRecentPath(m_settings, fromPath(save->prefix), fromPath(save->Series()));
    if (const QString problems = problemsText(original->stored()); !problems.isEmpty()) {
      showError(problems);
    } else if (!location.note.empty()) {
      m_messages->showMessage(MessageBar::Kind::Note,
                              tr("%1; showing %2.").arg(displayText(location.note), nameOfSave()));
    }
  }
  m_start->setRecent(recentPaths(m_settings));
  m_session.setRecentPaths(recentPaths(m_settings));
  showCurrentPage();
}

void MainWindow::offerChoice(const Location& location, bool everySave) {
  m_choice->offer(location, everySave);
  m_toolBar->hide();
  m_pages->setCurrentWidget(m_choice);
  m_choice->setFocus();
}

void MainWindow::exportPlot() {
  const Figure* chosen = nullptr;
  for (const Figure* figure : findChildren<Figure*>()) {
    if (figure->isVisible() && (chosen == nullptr || figure->hasFocus())) chosen = figure;
  }
  if (chosen != nullptr) {
    chosen->exportAction()->trigger();
  } else {
    statusBar()->showMessage(tr("No plot is showing."), 4000);
  }
}

void MainWindow::restoreLayout() {
  m_settings.beginGroup(u"layout"_qs);
  if (!restoreGeometry(m_settings.value(u"geometry"_qs).toByteArray())) {
    // A screenshot has no real screen to fit.
    const bool isOffscreen = QGuiApplication::platformName() == u"offscreen";
    resize(isOffscreen ? kFirstSize : kFirstSize.boundedTo(screen()->availableSize()));
  }
  for (Page* page : pages()) page->restoreLayout(m_settings);
  m_settings.endGroup();
}

void MainWindow::resetLayout() {
  m_settings.remove(u"layout"_qs);
  restoreLayout();
}

}  // namespace ckptscope::ui
