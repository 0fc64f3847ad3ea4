#pragma once

#include <memory>
#include <span>
#include <vector>

#include <QObject>

#include "core/analysis/statistics/statistics.h"
#include "widgets/jobs/job.h"
#include "widgets/session/document.h"

namespace ckptscope::ui {

// The statistics of every tensor of a document, computed in the background: first the selected
// tensor, then the tensors on screen, then the rest.
class StatisticsStore : public QObject {
  Q_OBJECT

 public:
  using Result = absl::StatusOr<Statistics>;

  explicit StatisticsStore(JobRunner& runner);

  // Results are reused for another view of the same save, and for tensors that an edit did not
  // change.
  void setDocument(DocumentPtr document);

  // Null until the tensor's statistics have been computed.
  const Result* find(TensorId tensor) const { return m_results[IndexOf(tensor)].get(); }

  const std::vector<std::shared_ptr<const Result>>& results() const { return m_results; }
  // Returns the known results, indexed by stored tensor.
  std::vector<std::shared_ptr<const Result>> byStoredTensor() const;

  // The selected tensor is computed even while paused.
  void setSelected(TensorId tensor);
  void setVisible(std::vector<TensorId> tensors);

  bool isComplete() const { return m_finished == m_results.size(); }
  int64_t bytesLeft() const;
  // The user has stopped the scan, or has not yet asked for it.
  bool isPaused() const { return m_paused; }
  void resume();

 Q_SIGNALS:
  void arrived(const std::vector<ckptscope::TensorId>& tensors);
  // Emitted when isComplete() or isPaused() changes.
  void stateChanged();

 private:
  // Separate lanes keep a huge tensor from delaying the small tensors on screen.
  struct Lane {
    Job job;
    std::vector<TensorId> batch;
  };

  std::array<Lane*, 3> lanes() { return {&m_selectedLane, &m_visibleLane, &m_sweepLane}; }
  bool isWaiting(TensorId tensor) const;
  int64_t bytesOf(TensorId tensor) const;
  void schedule();
  std::vector<TensorId> nextVisible(int64_t largest) const;
  std::vector<TensorId> nextInTree();
  void run(Lane& lane, std::vector<TensorId> batch);
  void keep(TensorId tensor, std::shared_ptr<const Result> result);
  void release(Lane& lane);
  void pause();
  double fraction();

  DocumentPtr m_document;
  std::vector<std::shared_ptr<const Result>> m_results;
  std::vector<bool> m_taken;
  std::vector<TensorId> m_visible;
  NodeId m_sweepPosition = 0;
  size_t m_finished = 0;
  double m_finishedBytes = 0;
  bool m_paused = false;
  Lane m_selectedLane;
  Lane m_visibleLane;
  Lane m_sweepLane;
};

}  // namespace ckptscope::ui
