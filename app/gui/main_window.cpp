#include "app/gui/main_window.h"

#include <utility>

#include <QAction>
#include <QDropEvent>
#include <QFileDialog>
#include <QGuiApplication>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>
#include <QStatusBar>
#include <QToolBar>
#include <QVBoxLayout>

#include "app/gui/preferences.h"
#include "app/gui/save_picker.h"
#include "core/model/optimizers/tie_corrections.h"
#include "widgets/browse/edit_commands.h"
#include "widgets/browse/exporter.h"
#include "widgets/browse/findings_dock.h"
#include "widgets/browse/tie_dialog.h"
#include "widgets/common/controls.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/message_bar.h"
#include "widgets/common/text.h"
#include "widgets/compare/compare_page.h"
#include "widgets/edit/changes_dock.h"
#include "widgets/edit/edit_saver.h"
#include "widgets/edit/recovery_bar.h"
#include "widgets/edit/state_dialog.h"
#include "widgets/history/history_page.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/plots/figure.h"
#include "widgets/session/activity_indicator.h"
#include "widgets/start/choice_page.h"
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
      m_download(new MessageBar),
      m_acceptDownload(new QAction(this)),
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
      m_changes(new ChangesDock(
          session, {m_editCommands->undoAction(), m_editCommands->redoAction()}, *m_saver, this)),
      m_recovery(new RecoveryBar(session, settings, this)),
      m_toolBar(addToolBar(tr("Run"))) {
  m_messages->setObjectName(u"messages"_s);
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
  layout->addWidget(m_download);
  layout->addWidget(m_pages, 1);
  setAcceptDrops(true);
  setWindowIcon(QIcon(u":/icons/ckptscope.svg"_s));

  connectSession();
  connectPages();
  connectEditing();
  connectRemote();
  for (const Figure* figure : findChildren<Figure*>())
    connect(figure, &Figure::exportFailed, this, &MainWindow::showError);
  orderTabsByLayout(centralWidget());
  restoreLayout();
  TieDialog::restoreCorrections(m_settings);
  // A correction reloads the document.
  connect(&m_session, &Session::documentChanged, this,
          [this, saved = CurrentTieCorrections()]() mutable {
            if (std::exchange(saved, CurrentTieCorrections()) != CurrentTieCorrections())
              TieDialog::saveCorrections(m_settings);
          });
  showDocument();
}

void MainWindow::showPage(PageId page) {
  const std::string path = currentPage().selectedPath();
  const bool isOther = std::exchange(m_page, page) != page;
  showCurrentPage();
  if (isOther && m_messages->text() == m_hint) m_messages->clear();
  if (isOther && !path.empty()) currentPage().select(path);
}

bool MainWindow::select(const std::string& name) {
  return m_browse->select(name) &&
         (m_page == PageId::Browse || currentPage().select(m_browse->selectedPath()));
}

bool MainWindow::showTab(const QString& title) {
  return chooseTabIn(dynamic_cast<QWidget&>(currentPage()), title);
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
  viewState().store(m_settings);
  m_settings.beginGroup(u"layout"_s);
  m_settings.setValue(u"geometry"_s, saveGeometry());
  for (const Page* page : pages()) page->saveLayout(m_settings);
  m_settings.endGroup();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (droppedPath(*event->mimeData()).isEmpty()) return;
  // Always copy: after a move, a file manager would delete the files.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
  event->setDropAction(Qt::CopyAction);
  event->accept();
  open(droppedPath(*event->mimeData()));
}

void MainWindow::connectSession() {
  connect(m_findings, &FindingsDock::chosen, this, [this](const Finding& finding) {
    showPage(PageId::Browse);
    m_browse->showFinding(finding);
  });
  connect(&m_session.runner(), &JobRunner::failed, this, [this](const absl::Status& why) {
    showError(absl::IsResourceExhausted(why)
                  ? tr("There is not enough memory for that. Close other programs, and try again.")
                  : tr("The operation failed: %1.").arg(errorText(why)));
  });
  connect(m_exporter, &Exporter::finished, m_messages, &MessageBar::showMessage);
  connect(m_start, &StartPage::pathChosen, this, &MainWindow::open);
  connect(m_start, &StartPage::sampleChosen, this, &MainWindow::openSample);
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
        // If a save is broken (often the last save of a killed job), offer the other saves.
        if (location && location->saves.size() > 1 && location->saves != m_session.location().saves)
          offerChoice(*location, true);
      });
}

void MainWindow::connectPages() {
  connect(&m_browse->treePane(), &TreePane::jumped, this, [this](const std::string& path) {
    if (m_page != PageId::Browse) currentPage().select(path);
    currentPage().takeFocus();
  });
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
  connect(m_warmStart, &WarmStartPage::message, this,
          [this](MessageBar::Kind kind, const QString& text) {
            m_messages->showMessage(kind, m_hint = text);
          });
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
  connect(m_changes, &ChangesDock::changeRequested, m_editCommands, &EditCommands::askFor);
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
  auto* openSaved = new QAction(tr("Open Saved Copy"), this);
  auto* makeLatest = new QAction(tr("Set as Latest…"), this);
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
  if (m_session.save() == nullptr) return;
  auto* dialog = new StateDialog(m_session.runner(), *m_session.save()->format, latest, this);
  connect(dialog, &StateDialog::written, this,
          [this](const QString& text) { m_messages->showMessage(MessageBar::Kind::Note, text); });
  dialog->open();
}

void MainWindow::open(const QString& path) { m_session.open(GivenByUser(toPath(path)).path()); }

void MainWindow::openSample(const Sample& sample) {
  if (sample.page == PageId::WarmStart && !m_warmStart->commands().mayDiscard()) return;
  openView({sample.path, sample.page, sample.second, sample.selected, sample.tab},
           sample.nextSteps);
}

void MainWindow::openView(const ViewState& view, const QString& hint) {
  m_session.open(view.path, [this, view, hint] {
    if (view.page == PageId::WarmStart) m_warmStart->document().startOver(view.second);
    if (view.page == PageId::History) m_history->setOverlay(view.second);
    if (view.page == PageId::Compare) {
      m_compare->document().setPath(0, view.path);
      m_compare->document().setPath(1, view.second);
    }
    showPage(view.page);
    currentPage().select(view.selected);
    showTab(view.tab);
    if (!hint.isEmpty()) m_messages->showMessage(MessageBar::Kind::Note, m_hint = hint);
  });
}

ViewState MainWindow::viewState() const {
  if (m_session.save() == nullptr) return {};
  ViewState view{.path = m_session.save()->address.path(),
                 .page = m_page,
                 .selected = currentPage().selectedPath(),
                 .tab = chosenTabIn(*m_pages->currentWidget())};
  if (const CompareDocument& compared = m_compare->document(); m_page == PageId::Compare) {
    if (!compared.path(0).empty()) view.path = compared.path(0);
    view.second = compared.path(1);
  }
  if (m_page == PageId::History) view.second = m_history->overlay();
  if (m_page == PageId::WarmStart) view.second = m_warmStart->document().plan().target;
  return view;
}

void MainWindow::resume() {
  const std::optional<ViewState> view = ViewState::stored(m_settings);
  if (!view) return;
  for (const std::filesystem::path& path : {view->path, view->second}) GivenByUser(path);
  // A live run may have deleted the save meanwhile. Its latest save is then the next best.
  auto* waiting = new QObject(this);
  connect(&m_session, &Session::documentChanged, waiting, &QObject::deleteLater);
  connect(
      &m_session, &Session::openFailed, waiting,
      [this, ofRun = *view]() mutable {
        ofRun.path = Address(ofRun.path).parent().path();
        openView(ofRun, tr("The save that was open is gone, so this is its run's latest."));
      },
      Qt::SingleShotConnection);
  openView(*view);
}

void MainWindow::askAndOpen(bool folder) {
  const QString start = recentPaths(m_settings).value(0).section(u'/', 0, folder ? -3 : -2);
  const QString path =
      folder ? QFileDialog::getExistingDirectory(this, tr("Open a Run or a Model Folder"), start)
             : askForCheckpointFile(this, tr("Open a Checkpoint"), start);
  if (!path.isEmpty()) open(path);
}

void MainWindow::showCurrentPage() {
  const bool isOpen = m_session.document() != nullptr;
  QWidget* page = isOpen ? dynamic_cast<QWidget*>(&currentPage()) : m_start;
  // Show the plan even if its source is gone, so that the user can choose another source.
  if (m_page == PageId::WarmStart) page = m_warmStart;
  m_pageSwitches[static_cast<int>(m_page)]->setChecked(true);
  const QList<QAction*> offered = m_pageActions[m_page];
  for (const auto& [owner, actions] : m_pageActions) {
    for (QAction* action : actions) action->setVisible(offered.contains(action));
  }
  m_changes->setOffered(isOpen && (m_page == PageId::Browse || m_page == PageId::Compare));
  m_toolBar->setVisible(isOpen);
  showDownload();
  if (!isOpen) m_findings->hide();
  if (m_pages->currentWidget() == page) return;
  m_pages->setCurrentWidget(page);
  page == m_start ? page->setFocus() : currentPage().takeFocus();
}

QString MainWindow::nameOfSave() const {
  const Location& location = m_session.location();
  return displayText(
      (std::filesystem::path(location.folder.name()) / location.NameOf(*m_session.save()))
          .native());
}

void MainWindow::showTitle() {
  // Escape "[*]", which Qt treats as the placeholder for the modified mark.
  setWindowTitle(m_session.save() != nullptr
                     ? tr("%1[*] – ckptscope").arg(nameOfSave().replace(u"[*]"_s, u"[*][*]"_s))
                     : u"ckptscope[*]"_s);
  setWindowModified(m_session.edits().hasUnsavedSteps());
}

void MainWindow::showDocument() {
  const Save* save = m_session.save();
  const std::shared_ptr<const Model>& original = m_session.edits().original();
  if (std::exchange(m_announced, original).lock() == original && original) return;
  m_messages->clear();
  showTitle();
  for (QAction* action : std::as_const(m_documentActions)) action->setEnabled(save != nullptr);
  m_rewriteState->setEnabled(save != nullptr && !save->state_file.empty());
  if (save != nullptr) {
    const Location& location = m_session.location();
    addRecentPath(m_settings, fromPath(save->address.path()), fromPath(save->series));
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
    statusBar()->showMessage(tr("No plot is visible."), 4000);
  }
}

void MainWindow::restoreLayout() {
  m_settings.beginGroup(u"layout"_s);
  if (!restoreGeometry(m_settings.value(u"geometry"_s).toByteArray())) {
    // Offscreen there is no real screen, so do not limit the size.
    const bool isOffscreen = QGuiApplication::platformName() == u"offscreen";
    resize(isOffscreen ? kFirstSize : kFirstSize.boundedTo(screen()->availableSize()));
  }
  for (Page* page : pages()) page->restoreLayout(m_settings);
  m_settings.endGroup();
}

void MainWindow::resetLayout() {
  m_settings.remove(u"layout"_s);
  restoreLayout();
}

}  // namespace ckptscope::ui
