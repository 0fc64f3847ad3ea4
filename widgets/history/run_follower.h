#pragma once

#include <filesystem>

#include <QTimer>

#include "core/compare/history.h"
#include "widgets/jobs/job.h"
#include "widgets/tree/branch_model.h"

namespace ckptscope::ui {

// A run's history, with a tree of its latest variables. It never changes, so jobs share it freely.
struct Chronicle {
  struct Node {
    std::optional<double> relativeUpdate;  // In the latest save.
    std::optional<size_t> firstBad;        // A snapshot.
  };

  History history;
  QString verdict;
  SnapshotPtr latest;                        // That could be read; null if none could.
  std::shared_ptr<const Branches> branches;  // Its items are that one's traces.
  std::vector<Node> nodes;
};

using ChroniclePtr = std::shared_ptr<const Chronicle>;

// Reads a run's saves one by one, and then keeps looking for new, changed and deleted ones.
class RunFollower : public QObject {
  Q_OBJECT

 public:
  RunFollower(JobRunner& runner, QObject* parent);

  // By any path that leads to one of its saves; the empty one ends it.
  void setRun(const std::filesystem::path& path);
  const std::filesystem::path& run() const { return m_path; }
  // Null until the folder has been listed.
  const ChroniclePtr& chronicle() const { return m_chronicle; }
  bool isPaused() const { return m_isPaused; }

  // Nothing is read unless someone looks.
  void setWatched(bool isWatched);
  // Also goes on after a cancel.
  void lookNow();

 Q_SIGNALS:
  void changed();
  void failed(const QString& message);

 private:
  void look();
  void advance(std::vector<Save> saves);

  std::filesystem::path m_path;
  std::optional<Save> m_member;  // Once it is located; the run outlives it.
  ChroniclePtr m_chronicle;
  bool m_isWatched = false;
  bool m_isPaused = false;
  QTimer m_poll;
  Job m_lookJob;
  Job m_readJob;
};

}  // namespace ckptscope::ui
