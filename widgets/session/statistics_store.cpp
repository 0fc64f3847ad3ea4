#include "widgets/session/statistics_store.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>

#include "core/base/numbers.h"

namespace ckptscope::ui {
namespace {

// Small enough that results keep arriving and priorities can change.
constexpr int64_t kBatchBytes = 64 << 20;
constexpr size_t kBatchTensors = 2048;

// Nearly every tensor is one stored tensor, and those need no hashing.
class ResultsByOrigin {
 public:
  using Entry = const std::shared_ptr<const StatisticsStore::Result>*;

  explicit ResultsByOrigin(const Checkpoint* stored)
      : m_stored(stored), m_ofStored(stored != nullptr ? stored->tensors().size() : 0) {}

  Entry& at(const std::vector<Origin>& origins) {
    const bool isStored = origins.size() == 1 && origins.front().checkpoint == m_stored;
    return isStored ? m_ofStored[IndexOf(origins.front().tensor)] : m_ofOthers[origins];
  }

 private:
  const Checkpoint* m_stored;
  std::vector<Entry> m_ofStored;
  absl::flat_hash_map<std::vector<Origin>, Entry> m_ofOthers;
};

}  // namespace

StatisticsStore::StatisticsStore(JobRunner& runner)
    : m_selectedLane{Job(runner, tr("Scanning"))},
      m_visibleLane{Job(runner, tr("Scanning"))},
      m_sweepLane{Job(runner, tr("Scanning"))} {
  for (Lane* lane : lanes()) {
    lane->job.setFractionSource([this] { return fraction(); });
    connect(&lane->job, &Job::interrupted, this, &StatisticsStore::pause);
  }
}

void StatisticsStore::setDocument(DocumentPtr document) {
  for (Lane* lane : lanes()) release(*lane);
  const bool isSameSave = document && m_document && document->original() == m_document->original();
  const std::vector<std::shared_ptr<const Result>> earlier = std::move(m_results);
  ResultsByOrigin carried(isSameSave ? &document->original()->stored() : nullptr);
  for (size_t i = 0; isSameSave && i < earlier.size(); ++i) {
    if (earlier[i]) carried.at(m_document->checkpoint->OriginsOf(TensorAt(i))) = &earlier[i];
  }
  // Tensors with no origin share the empty key, so do not reuse their statistics.
  carried.at({}) = nullptr;
  m_document = std::move(document);
  const size_t count = m_document ? m_document->checkpoint->tensors().size() : 0;
  m_results.assign(count, nullptr);
  m_taken.assign(count, false);
  m_visible.clear();
  m_finished = 0;
  m_finishedBytes = 0;
  // A remote save is scanned only on request.
  m_paused = isSameSave ? m_paused
                        : m_document && m_document->model->save().address.is_remote() &&
                              m_document->model->save().has_values;
  for (size_t i = 0; isSameSave && i < count; ++i) {
    if (const auto* known = carried.at(m_document->checkpoint->OriginsOf(TensorAt(i))))
      keep(TensorAt(i), *known);
  }
  // Queue the call, so that the views can first report which tensors are visible.
  QMetaObject::invokeMethod(this, &StatisticsStore::schedule, Qt::QueuedConnection);
}

std::vector<std::shared_ptr<const StatisticsStore::Result>> StatisticsStore::byStoredTensor()
    const {
  std::vector<std::shared_ptr<const Result>> known(m_document->model->stored().tensors().size());
  for (size_t i = 0; i < m_results.size(); ++i) {
    if (const std::optional<TensorId> stored = m_document->storedEquivalentOf(TensorAt(i)))
      known[IndexOf(*stored)] = m_results[i];
  }
  return known;
}

void StatisticsStore::setSelected(TensorId tensor) {
  if (!isWaiting(tensor)) return;
  release(m_selectedLane);
  run(m_selectedLane, {tensor});
  schedule();
}

void StatisticsStore::setVisible(std::vector<TensorId> tensors) {
  m_visible = std::move(tensors);
  schedule();
}

void StatisticsStore::resume() {
  m_paused = false;
  schedule();
  Q_EMIT stateChanged();
}

bool StatisticsStore::isWaiting(TensorId tensor) const {
  return find(tensor) == nullptr && !m_taken[IndexOf(tensor)];
}

int64_t StatisticsStore::bytesOf(TensorId tensor) const {
  return m_document->checkpoint->tensor(tensor).bytes;
}

void StatisticsStore::schedule() {
  if (m_paused || isComplete()) return;
  if (!m_visibleLane.job.isRunning()) run(m_visibleLane, nextVisible(kBatchBytes));
  if (!m_sweepLane.job.isRunning()) run(m_sweepLane, nextVisible(INT64_MAX));
  if (!m_sweepLane.job.isRunning()) run(m_sweepLane, nextInTree());
}

std::vector<TensorId> StatisticsStore::nextVisible(int64_t largest) const {
  std::vector<TensorId> batch;
  int64_t room = kBatchBytes;
  for (const TensorId tensor : m_visible) {
    if (room <= 0) break;
    if (!isWaiting(tensor) || bytesOf(tensor) > largest || std::ranges::count(batch, tensor) > 0)
      continue;
    batch.push_back(tensor);
    room -= bytesOf(tensor);
  }
  return batch;
}

std::vector<TensorId> StatisticsStore::nextInTree() {
  const NameTree& tree = m_document->tree;
  std::vector<TensorId> batch;
  int64_t room = kBatchBytes;
  for (; m_sweepPosition < tree.size() && batch.size() < kBatchTensors; ++m_sweepPosition) {
    const std::optional<TensorId> tensor = tree.node(m_sweepPosition).tensor;
    if (!tensor || !isWaiting(*tensor)) continue;
    if (!batch.empty() && bytesOf(*tensor) > room) break;
    batch.push_back(*tensor);
    room -= bytesOf(*tensor);
  }
  return batch;
}

void StatisticsStore::run(Lane& lane, std::vector<TensorId> batch) {
  if (batch.empty()) return;
  for (const TensorId tensor : batch) m_taken[IndexOf(tensor)] = true;
  lane.batch = batch;
  // The results share one owner, so that copying all the pointers misses the cache only once a
  // batch.
  using Results = std::shared_ptr<std::vector<Result>>;
  lane.job.start(
      [document = m_document, batch = std::move(batch)](const Work& work) {
        Results results = std::make_shared<std::vector<Result>>();
        results->reserve(batch.size());
        // This fails only if the job is stopped, and then no result is delivered.
        ComputeStatistics(*document->checkpoint, batch, work, [&](TensorId, const Result& result) {
          results->push_back(result);
        }).IgnoreError();
        return results;
      },
      [this, &lane](const Results& results) {
        const std::vector<TensorId> done = std::exchange(lane.batch, {});
        for (size_t i = 0; i < done.size(); ++i) keep(done[i], {results, &(*results)[i]});
        schedule();
        Q_EMIT arrived(done);
        if (isComplete()) Q_EMIT stateChanged();
      });
}

void StatisticsStore::keep(TensorId tensor, std::shared_ptr<const Result> result) {
  m_results[IndexOf(tensor)] = std::move(result);
  m_finishedBytes += static_cast<double>(bytesOf(tensor));
  ++m_finished;
}

void StatisticsStore::release(Lane& lane) {
  lane.job.stop();
  if (!lane.batch.empty() || &lane == &m_sweepLane) m_sweepPosition = 0;
  for (const TensorId tensor : std::exchange(lane.batch, {})) m_taken[IndexOf(tensor)] = false;
}

void StatisticsStore::pause() {
  for (Lane* lane : lanes()) release(*lane);
  m_paused = true;
  Q_EMIT stateChanged();
}

int64_t StatisticsStore::bytesLeft() const {
  int64_t bytes = 0;
  for (size_t i = 0; i < m_results.size(); ++i) {
    if (!m_results[i]) bytes = SaturatingAdd(bytes, bytesOf(TensorAt(i)));
  }
  return bytes;
}

double StatisticsStore::fraction() {
  double done = m_finishedBytes;
  for (const Lane* lane : lanes()) done += static_cast<double>(lane->job.progressDone());
  const auto total = static_cast<double>(m_document->tree.node(NameTree::kRoot).totals.bytes);
  return total > 0 ? std::min(1.0, done / total) : 0;
}

}  // namespace ckptscope::ui
