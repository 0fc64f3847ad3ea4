#include "widgets/history/history_page.h"

#include <set>

#include <QHeaderView>
#include <QScrollBar>
#include <QSettings>
#include <QSplitter>

#include "widgets/common/controls.h"
#include "widgets/common/elided_label.h"
#include "widgets/common/icons.h"
#include "widgets/common/text.h"
#include "widgets/common/text_table.h"
#include "widgets/history/history_plots.h"
#include "widgets/history/history_tree_model.h"
#include "widgets/jobs/string_literals.h"
#include "widgets/session/checkpoint_button.h"
#include "widgets/session/session.h"
#include "widgets/tree/branch_filter.h"
#include "widgets/tree/branch_view.h"

namespace ckptscope::ui {

HistoryPage::HistoryPage(Session& session, QWidget* parent)
    : QWidget(parent),
      m_session(session),
      m_run(new RunFollower(session.runner(), this)),
      m_overlay(new RunFollower(session.runner(), this)),
      m_verdict(new ElidedLabel),
      m_caption(new ElidedLabel),
      m_overlayPath(new CheckpointButton(tr("Second run"), tr("Overlay a Second Run"), session)),
      m_model(new HistoryTreeModel),
      m_tree(new BranchView(m_model, tr("Variables of the run"))),
      m_filter(new BranchFilter(*m_tree, session.runner())),
      m_saves(new TextTable(tr("Saves"))),
      m_open(new QPushButton(tr("Open"))),
      m_compare(new QPushButton(tr("Compare"))),
      m_average(new QPushButton(tr("Average…"))),
      m_plots(new HistoryPlots(session)),
      m_splitter(new QSplitter) {
  m_verdict->setObjectName(u"verdict"_s);
  emphasize(*m_verdict, 1.25);
  m_caption->setObjectName(u"basis"_s);
  m_caption->setForegroundRole(QPalette::PlaceholderText);
  m_overlayPath->offerNone(tr("No Second Run"));
  m_overlayPath->setFixedWidth(30 * fontMetrics().averageCharWidth());
  m_splitter->addWidget(makeLeftSide());
  m_splitter->addWidget(m_plots);
  m_splitter->setChildrenCollapsible(false);
  m_splitter->setHandleWidth(fontMetrics().height());
  auto* layout = makeFlush<QGridLayout>(this);
  layout->setVerticalSpacing(4);
  layout->addWidget(m_verdict, 0, 0);
  layout->addWidget(m_caption, 1, 0);
  layout->addWidget(m_overlayPath, 0, 1, 2, 1);
  layout->addWidget(m_splitter, 2, 0, 1, 2);
  layout->setRowStretch(2, 1);

  for (const RunFollower* run : {m_run, m_overlay}) {
    connect(run, &RunFollower::changed, this, &HistoryPage::showRuns);
    connect(run, &RunFollower::failed, this, &HistoryPage::failed);
  }
  connect(&session, &Session::documentChanged, this, &HistoryPage::followSession);
  connect(m_overlayPath, &CheckpointButton::chosen, this, &HistoryPage::setOverlay);
  connect(m_tree, &BranchView::nodeSelected, this, &HistoryPage::showPlots);
  connect(m_plots, &HistoryPlots::pathChosen, this, &HistoryPage::select);
  connect(m_plots, &HistoryPlots::saveChosen, this, &HistoryPage::openRequested);
  connect(m_plots, &HistoryPlots::savesChosen, this, &HistoryPage::compareRequested);
  showRuns();
}

QAction* HistoryPage::filterAction() const { return m_filter->focusAction(); }

bool HistoryPage::select(const std::string& path) {
  m_tree->select(path);
  return true;
}

std::string HistoryPage::selectedPath() const { return m_tree->selectedPath(); }

void HistoryPage::reload() {
  for (RunFollower* run : {m_run, m_overlay}) run->pollNow();
}

void HistoryPage::takeFocus() { m_tree->setFocus(); }

void HistoryPage::restoreLayout(const QSettings& settings) {
  if (!m_splitter->restoreState(settings.value(u"history/splitter"_s).toByteArray()))
    m_splitter->setSizes({3200, 6800});
}

void HistoryPage::saveLayout(QSettings& settings) const {
  settings.setValue(u"history/splitter"_s, m_splitter->saveState());
}

void HistoryPage::showEvent(QShowEvent* /*event*/) {
  for (RunFollower* run : {m_run, m_overlay}) run->setWatched(true);
}

void HistoryPage::hideEvent(QHideEvent* /*event*/) {
  for (RunFollower* run : {m_run, m_overlay}) run->setWatched(false);
}

QWidget* HistoryPage::makeLeftSide() {
  m_tree->setColumnLetters({16, 15});
  m_tree->setEmptyTexts(tr("No save has been read yet."), {});
  m_tree->header()->setSortIndicator(0, Qt::AscendingOrder);
  m_tree->setSortingEnabled(true);
  m_saves->setColumns({tr("Save"), tr("State")}, 2);
  m_saves->header()->setSectionResizeMode(QHeaderView::Stretch);
  m_open->setToolTip(tr("Browse the selected save"));
  m_compare->setAccessibleName(tr("Compare saves"));
  m_compare->setToolTip(tr("Compare two selected saves, or one save with the previous save"));
  m_average->setToolTip(tr("Make a checkpoint that is the mean of the selected saves"));
  connect(m_average, &QPushButton::clicked, this,
          [this] { Q_EMIT averageRequested(chosenSaves(false)); });
  connect(m_saves, &QTreeWidget::itemSelectionChanged, this, &HistoryPage::enableButtons);
  connect(m_saves, &QTreeWidget::itemDoubleClicked, m_open, &QPushButton::click);
  connect(m_open, &QPushButton::clicked, this,
          [this] { Q_EMIT openRequested(chosenSaves(false).front()); });
  connect(m_compare, &QPushButton::clicked, this, [this] {
    Q_EMIT compareRequested(chosenSaves(true).front(), chosenSaves(true).back(), selectedPath());
  });
  auto* buttons = makeFlush<QHBoxLayout>();
  buttons->addStretch();
  buttons->addWidget(m_open);
  buttons->addWidget(m_compare);
  buttons->addWidget(m_average);
  auto* left = new QWidget;
  auto* layout = makeFlush<QVBoxLayout>(left);
  layout->addWidget(m_filter);
  layout->addWidget(m_tree, 5);
  layout->addWidget(m_saves, 2);
  layout->addLayout(buttons);
  return left;
}

// Opening another save of the same run changes nothing on this page.
void HistoryPage::followSession() {
  const Save* save = m_session.save();
  const std::string series = save != nullptr ? save->series : std::string();
  if (std::exchange(m_series, series) == series) return;
  save != nullptr ? m_run->setRunOf(*save) : m_run->setRun({});
}

void HistoryPage::showRuns() {
  const RunHistoryPtr& run = m_run->runHistory();
  const RunHistoryPtr& overlay = m_overlay->runHistory();
  const bool isUnread = !run || (run->history.snapshots.empty() && run->history.waiting > 0);
  m_verdict->setText(isUnread ? tr("History") : displayText(run->verdict.headline));
  QString caption = tr("New saves appear here as the run writes them.");
  if (run && run->history.waiting > 0)
    caption = tr("%1 still to read.")
                  .arg(countedText(static_cast<int64_t>(run->history.waiting), "save"));
  if (run && !run->verdict.details.empty())
    caption.prepend(displayText(run->verdict.details) + u' ');
  if (m_run->isPaused()) caption = tr("Reading has stopped. Reload (F5) to continue.");
  if (!m_run->problem().isEmpty())
    caption = tr("New saves may be missing: %1.").arg(m_run->problem());
  if (run && !run->scalars.problem().ok()) caption += u' ' + errorText(run->scalars.problem());
  m_caption->setText(
      overlay ? tr("%1 In the second run: %2.").arg(caption, displayText(overlay->verdict.headline))
              : caption);
  m_overlayPath->setPath(m_overlay->run());
  m_model->setRunHistory(run);
  showSaves();
  showPlots();
  Q_EMIT runsChanged();
}

std::optional<Page::Download> HistoryPage::pendingDownload() const {
  int64_t saves = 0;
  int64_t bytes = 0;
  for (const RunFollower* follower : {m_run, m_overlay}) {
    const RunHistoryPtr& run = follower->runHistory();
    if (!run || !run->bytesToDownload) continue;
    saves += static_cast<int64_t>(run->history.waiting);
    bytes += *run->bytesToDownload;
  }
  if (saves == 0) return std::nullopt;
  return Download{tr("This page needs to scan %1, of %2. Each is read twice, and later saves are "
                     "scanned as they appear.")
                      .arg(countedText(saves, "remote save"), bytesText(bytes)),
                  tr("Download and Scan")};
}

void HistoryPage::acceptDownload() {
  for (RunFollower* run : {m_run, m_overlay}) run->acceptDownload();
}

void HistoryPage::showSaves() {
  const std::vector<std::filesystem::path> inOrder = chosenSaves(false);
  const std::set chosen(inOrder.begin(), inOrder.end());
  const int scrolled = m_saves->verticalScrollBar()->value();
  const QSignalBlocker notForEachRow(m_saves);
  m_saves->clear();
  m_listed =
      m_run->runHistory() ? m_run->runHistory()->history.snapshots : std::vector<SnapshotPtr>();
  for (const SnapshotPtr& snapshot : m_listed) {
    const QString name = displayText(snapshot->address().name());
    const int64_t bad = std::ssize(snapshot->non_finite_keys);
    QString state = bad == 0 ? tr("finite") : tr("%1 not finite").arg(countedText(bad, "tensor"));
    const RunVerdict& verdict = m_run->runHistory()->verdict;
    const size_t number = &snapshot - m_listed.data();
    const bool isDamaged = bad == 0 && verdict.onset && number >= verdict.onset->snapshot;
    if (bad == 0 && std::ranges::count(verdict.resets, number) > 0) state = tr("optimizer reset");
    if (isDamaged)
      state =
          number == verdict.onset->snapshot ? tr("first bad save") : tr("after the first bad save");
    if (!snapshot->problem.ok()) state = displayText(ShortCauseOf(snapshot->problem));
    QTreeWidgetItem* row = m_saves->addRow(
        {name, state}, {name, snapshot->problem.ok() ? state : errorText(snapshot->problem)});
    if (bad > 0) row->setIcon(1, themedIcon("error", Tint::Error));
    if (isDamaged || !snapshot->problem.ok()) row->setIcon(1, themedIcon("warning", Tint::Warning));
    if (chosen.contains(snapshot->save.address.path())) row->setSelected(true);
  }
  m_saves->doItemsLayout();
  m_saves->verticalScrollBar()->setValue(scrolled);
  enableButtons();
}

void HistoryPage::showPlots() {
  const RunHistoryPtr& run = m_run->runHistory();
  m_plots->setSubject(run && run->branches == m_model->branches() ? run : nullptr,
                      m_overlay->runHistory(), m_tree->selectedNode());
}

void HistoryPage::enableButtons() {
  m_open->setEnabled(chosenSaves(false).size() == 1);
  m_compare->setEnabled(chosenSaves(true).size() == 2);
  m_average->setEnabled(chosenSaves(false).size() > 1);
}

std::vector<std::filesystem::path> HistoryPage::chosenSaves(bool withEarlier) const {
  const bool isAlone = m_saves->selectedItems().size() == 1;
  const auto isSelected = [&](int row) {
    return row < m_saves->topLevelItemCount() && m_saves->topLevelItem(row)->isSelected();
  };
  std::vector<std::filesystem::path> saves;
  for (int row = 0; row < m_saves->topLevelItemCount(); ++row) {
    if (isSelected(row) || (withEarlier && isAlone && isSelected(row + 1)))
      saves.push_back(m_listed[row]->save.address.path());
  }
  return saves;
}

}  // namespace ckptscope::ui
