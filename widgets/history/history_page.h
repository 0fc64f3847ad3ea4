#pragma once

#include "widgets/common/page.h"
#include "widgets/history/run_follower.h"

class QLabel;
class QPushButton;
class QSplitter;

namespace ckptscope::ui {

class BranchFilter;
class BranchView;
class CheckpointButton;
class HistoryPlots;
class HistoryTreeModel;
class Session;
class TextTable;

// Shows the history of the open save's run, and updates as the run writes new saves.
class HistoryPage : public QWidget, public Page {  // NOLINT(misc-multiple-inheritance)
  Q_OBJECT

 public:
  explicit HistoryPage(Session& session, QWidget* parent = nullptr);

  // Overlays a second run. An empty path removes the overlay.
  void setOverlay(const std::filesystem::path& path) { m_overlay->setRun(path); }

  const std::filesystem::path& overlay() const { return m_overlay->run(); }
  // Null until the run has been listed.
  const RunHistoryPtr& runHistory() const { return m_run->runHistory(); }
  QAction* filterAction() const;

  bool select(const std::string& path) override;
  std::string selectedPath() const override;
  void reload() override;
  void takeFocus() override;
  std::optional<Download> pendingDownload() const override;
  void acceptDownload() override;
  void restoreLayout(const QSettings& settings) override;
  void saveLayout(QSettings& settings) const override;

 Q_SIGNALS:
  void failed(const QString& message);
  void runsChanged();
  void openRequested(const std::filesystem::path& save);
  // Oldest first.
  void averageRequested(const std::vector<std::filesystem::path>& saves);
  void compareRequested(const std::filesystem::path& a, const std::filesystem::path& b,
                        const std::string& path);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  QWidget* makeLeftSide();
  void followSession();
  void showRuns();
  void showSaves();
  void showPlots();
  void enableButtons();
  // Returns the selected saves in order. If `withEarlier` is set and only one save is selected, the
  // previous save comes first.
  std::vector<std::filesystem::path> chosenSaves(bool withEarlier) const;

  Session& m_session;
  std::string m_series;
  RunFollower* m_run;
  RunFollower* m_overlay;
  QLabel* m_verdict;
  QLabel* m_caption;
  CheckpointButton* m_overlayPath;
  HistoryTreeModel* m_model;
  BranchView* m_tree;
  BranchFilter* m_filter;
  TextTable* m_saves;
  QPushButton* m_open;
  QPushButton* m_compare;
  QPushButton* m_average;
  HistoryPlots* m_plots;
  QSplitter* m_splitter;
  std::vector<SnapshotPtr> m_listed;
};

}  // namespace ckptscope::ui
