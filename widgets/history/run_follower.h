#pragma once

#include <filesystem>

#include <QTimer>

#include "core/compare/history/history.h"
#include "core/compare/history/history_summary.h"
#include "core/compare/history/scalars.h"
#include "widgets/jobs/job.h"
#include "widgets/tree/branch_model.h"

namespace ckptscope::ui {

// A run's history, with a tree of its latest variables. It is immutable, so jobs can share it.
struct RunHistory {
  History history;
  RunVerdict verdict;
  RunScalars scalars;
  SnapshotPtr latest;                        // The last readable save, or null.
  std::shared_ptr<const Branches> branches;  // Each item is a trace of `latest`.
  std::vector<NodeHistory> nodes;
  std::optional<int64_t> bytesToDownload;  // Of the saves that wait for the user's consent.
};

using RunHistoryPtr = std::shared_ptr<const RunHistory>;

// Reads a run's saves one by one, and then polls for new, changed and deleted saves.
class RunFollower : public QObject {
  Q_OBJECT

 public:
  RunFollower(JobRunner& runner, QObject* parent);

  // Accepts any path that leads to a save of the run. An empty path stops following.
  void setRun(const std::filesystem::path& path);
  void setRunOf(const Save& member);
  const std::filesystem::path& run() const { return m_path; }
  // Null until the folder has been listed.
  const RunHistoryPtr& runHistory() const { return m_runHistory; }
  bool isPaused() const { return m_isPaused; }

  // Why the last look at a remote run failed. It is tried again.
  const QString& problem() const { return m_problem; }
  // A remote run shows only what earlier scans have found, until this is called.
  void acceptDownload();

  // Nothing is read unless the page is visible.
  void setWatched(bool isWatched);
  // Also resumes after a cancel.
  void pollNow();

 Q_SIGNALS:
  void changed();
  void failed(const QString& message);

 private:
  void follow(const std::filesystem::path& path, std::optional<Save> member);
  void poll();
  void advance(std::vector<Save> saves);

  std::filesystem::path m_path;
  std::optional<Save> m_member;  // A save that identifies the run, even after the save is deleted.
  RunHistoryPtr m_runHistory;
  bool m_isWatched = false;
  bool m_isPaused = false;
  bool m_mayRead = false;
  QString m_problem;
  QTimer m_pollTimer;
  Job m_pollJob;
  Job m_readJob;
};

}  // namespace ckptscope::ui
