#include "core/compare/history/history.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/analysis/global_step.h"
#include "core/analysis/rows/row_join.h"
#include "core/analysis/statistics/statistics.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

void WillStamp(std::span<const Save> saves) {
  std::vector<Address> files;
  for (const Save& save : saves) std::ranges::copy(save.files, std::back_inserter(files));
  WillStat(files);
}

void CompareScales(Snapshot& snapshot) {
  std::vector<FamilyValue> scales;
  std::vector<double> of_matrices;
  for (const Trace& trace : snapshot.traces) {
    scales.push_back({trace.family, trace.scale()});
    if (trace.is_matrix && trace.l2 > 0) of_matrices.push_back(trace.scale());
  }
  if (!of_matrices.empty()) snapshot.median_scale = MedianOf(of_matrices);
  const std::vector<std::optional<double>> medians = FamilyMedians(scales);
  for (size_t i = 0; i < scales.size(); ++i) {
    const std::optional<double>& median = medians[i];
    snapshot.traces[i].sibling_ratio =
        median ? std::optional(scales[i].value / *median) : std::nullopt;
  }
}

class SnapshotTaker {
 public:
  SnapshotTaker(const SnapshotJob& job, ScanDetails* details)
      : before_(job.before),
        work_(job.work),
        details_(details),
        reading_(job.reader.Take(job.save, before_ != nullptr ? &before_->save : nullptr, work_)),
        now_(reading_.now.value_or(nullptr)),
        previous_(reading_.previous) {}

  absl::Status Fill(Snapshot& snapshot) {
    CKPT_RETURN_IF_ERROR(reading_.now.status());
    snapshot.global_step = TrainingStepOf(now_->model());
    snapshot.counters = ReadStepCounters(now_->model());
    if (details_ != nullptr) {
      details_->model = now_->shared_model();
      details_->statistics.resize(now_->model().stored().tensors().size());
    }

    absl::Status damage;
    const auto trace = [&](size_t item) -> absl::StatusOr<MergeStep> {
      CKPT_RETURN_IF_ERROR(work_.CheckNotCancelled());
      if (!IsNumeric((*now_)[item].dtype)) return [] {};
      Snapshot part;
      if (absl::Status read = AddTrace(item, part); !read.ok())
        return [&damage, read] { damage.Update(read); };
      return [&snapshot, part = std::move(part)] {
        snapshot.traces.push_back(part.traces.front());
        std::ranges::copy(part.non_finite_keys, std::back_inserter(snapshot.non_finite_keys));
        snapshot.scanned_bytes += part.scanned_bytes;
      };
    };
    CKPT_RETURN_IF_ERROR(ParallelReduce(now_->size(), trace));
    CompareScales(snapshot);
    return damage;
  }

 private:
  const Trace* FindIdenticalTraceBefore(const Trace& trace) const {
    const Trace* found = before_ != nullptr ? before_->Find(trace.path) : nullptr;
    return found != nullptr && trace.identity != 0 && found->identity == trace.identity ? found
                                                                                        : nullptr;
  }

  // The reader has left out keyed tables, and what it could not read. Trying again gives the cause.
  absl::StatusOr<Statistics> StatisticsOf(size_t number, const TensorHandle& values) const {
    if (const std::optional<Statistics>& known = reading_.steps[number].statistics) return *known;
    // Verify a table's ids too, since they decide which rows are compared.
    if (const Item& item = (*now_)[number]; item.table != nullptr)
      CKPT_RETURN_IF_ERROR(VerifyVariable(now_->model(), item.variable, {work_.stop}));
    work_.Expect(values.info().bytes);
    return ComputeStatistics(*values.checkpoint, values.id, work_);
  }

  absl::Status AddTrace(size_t number, Snapshot& snapshot) const {
    const Item& item = (*now_)[number];
    const TensorHandle values = now_->JoinedValuesOf(number);
    Trace trace{.path = item.path, .identity = IdentityOf(*now_, item)};
    const Trace* unchanged = FindIdenticalTraceBefore(trace);
    if (unchanged != nullptr) {
      trace = *unchanged;
    } else {
      CKPT_ASSIGN_OR_RETURN(const Statistics statistics, StatisticsOf(number, values));
      if (details_ != nullptr && item.table == nullptr)
        details_->statistics[IndexOf(item.tensor)] = statistics;
      snapshot.scanned_bytes += values.info().bytes;
      trace.count = statistics.count;
      trace.non_finite =
          now_->model().meaning(item.tensor).may_be_infinite ? 0 : statistics.non_finite();
      if (const std::optional<Figures>& figures = statistics.figures) {
        trace.l2 = figures->l2;
        trace.is_constant = figures->min == figures->max;
        trace.sketch = figures->sketch;
      }
    }
    trace.role = item.role;
    trace.key = item.role != Role::kSlot || trace.non_finite > 0 ? item.key : "";
    // The second copy of a weight that is stored twice is not a sibling of the first.
    const Model& model = now_->model();
    trace.is_matrix = IsMatrix(model, item.variable) &&
                      item.tensor == model.variable(item.variable).tensors.front();
    trace.has_rows = item.shape.size() > 1;
    const bool has_family = trace.is_matrix && !trace.is_constant && trace.non_finite == 0;
    trace.family = has_family ? FamilyOf(model.NameOf(item.variable), item.shape) : Family::kNone;
    trace.update = unchanged != nullptr ? std::optional(0.0) : std::nullopt;
    trace.norm_before = trace.l2;
    if (unchanged == nullptr) AddUpdate(number, trace);
    if (trace.non_finite > 0) CKPT_RETURN_IF_ERROR(AddNonFiniteKeys(item, snapshot));
    snapshot.traces.push_back(std::move(trace));
    return absl::OkStatus();
  }

  // If the previous save has been deleted or rewritten, the trace gets no update.
  void AddUpdate(size_t number, Trace& trace) const {
    const std::optional<size_t> partner =
        previous_ ? previous_->FindPath(trace.path) : std::nullopt;
    const Trace* recorded = partner ? before_->Find(trace.path) : nullptr;
    const Item& item = (*now_)[number];
    if (recorded == nullptr || !item.HasShapeOf((*previous_)[*partner]) ||
        recorded->identity != IdentityOf(*previous_, (*previous_)[*partner]))
      return;
    const absl::StatusOr<Difference> difference = DifferenceOf(*partner, number);
    if (!difference.ok() || difference->compared == 0) return;
    trace.update = difference->NormOfChange();
    trace.norm_before = difference->NormOfA();
  }

  absl::StatusOr<Difference> DifferenceOf(size_t partner, size_t number) const {
    if (const std::optional<Difference>& known = reading_.steps[number].difference) return *known;
    const Item& before = (*previous_)[partner];
    const Item& now = (*now_)[number];
    if (now.table == nullptr)
      return CompareTensors(previous_->ValuesOf(partner), now_->ValuesOf(number), {work_.stop});
    CKPT_RETURN_IF_ERROR(VerifyVariable(previous_->model(), before.variable, {work_.stop}));
    CKPT_ASSIGN_OR_RETURN(const RowJoin join, RowJoin::Of(Rows(previous_->model(), before.variable),
                                                          Rows(now_->model(), now.variable),
                                                          RowJoin::Repeats::kLastCounts, work_));
    return CompareColumn(join, Rows::Column::kValues, {work_.stop});
  }

  absl::Status AddNonFiniteKeys(const Item& item, Snapshot& snapshot) const {
    if (item.table == nullptr) {
      snapshot.non_finite_keys.push_back(item.key);
      return absl::OkStatus();
    }
    for (const TensorId part : item.table->values) {
      CKPT_ASSIGN_OR_RETURN(const Statistics statistics,
                            ComputeStatistics(now_->model().stored(), part, {work_.stop}));
      if (statistics.non_finite() > 0)
        snapshot.non_finite_keys.push_back(now_->Stored(part).info().key);
    }
    return absl::OkStatus();
  }

  const Snapshot* before_;
  const Work& work_;
  ScanDetails* details_;
  SaveReading reading_;
  std::shared_ptr<const Inventory> now_;
  std::shared_ptr<const Inventory> previous_;
};

}  // namespace

std::optional<int64_t> Snapshot::Position() const {
  const std::optional<uint64_t> number = save.number;
  return global_step || !number ? global_step : static_cast<int64_t>(*number);
}

const Trace* Snapshot::Find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(traces, path, NaturalLess, &Trace::path);
  return found != traces.end() && found->path == path ? &*found : nullptr;
}

SnapshotPtr History::LatestReadable() const {
  for (const SnapshotPtr& snapshot : std::views::reverse(snapshots)) {
    if (snapshot->problem.ok()) return snapshot;
  }
  return nullptr;
}

void History::RetryFailedSaves() {
  for (SnapshotPtr& snapshot : snapshots) {
    if (!snapshot->problem.ok())
      snapshot = std::make_shared<const Snapshot>(
          Snapshot{.save = snapshot->save, .problem = snapshot->problem});
  }
}

Snapshot TakeSnapshot(const SnapshotJob& job, ScanDetails* details) {
  Snapshot snapshot{.save = job.save};
  snapshot.problem = SnapshotTaker(job, details).Fill(snapshot);
  if (!snapshot.problem.ok())
    std::erase_if(snapshot.traces, [](const Trace& trace) { return trace.non_finite == 0; });
  return snapshot;
}

bool IsUpToDate(const History& known, std::span<const Save> saves) {
  if (known.waiting > 0) return false;
  WillStamp(saves);
  return std::ranges::equal(known.snapshots, saves,
                            [&](const SnapshotPtr& snapshot, const Save& save) {
                              return snapshot->stamp == StampOf(save);
                            });
}

absl::StatusOr<History> Advance(const History& known, std::span<const Save> saves, const Work& work,
                                const Pace& pace, const SnapshotSource& source) {
  const JobScope job(work.stop);
  WillStamp(saves);
  const auto deadline = std::chrono::steady_clock::now() + pace.time_budget;
  History next;

  std::map<std::string_view, SnapshotPtr> by_prefix;
  for (const SnapshotPtr& each : known.snapshots) by_prefix[each->save.address.text()] = each;

  RunReader reader(saves, pace.largest_group);
  reader.ReadAheadOnlyWhere([&](const Save& save) {
    const SnapshotPtr& kept = by_prefix[save.address.text()];
    return (!kept || kept->stamp != StampOf(save)) &&
           (!source.needs_reading || source.needs_reading(save));
  });
  const Snapshot* before = nullptr;
  bool is_out_of_time = false;
  for (const Save& save : saves) {
    const std::string stamp = StampOf(save);
    const std::string stamp_before = before != nullptr ? before->stamp : "";
    SnapshotPtr kept = by_prefix[save.address.text()];
    const bool has_same_files = kept && kept->stamp == stamp;
    // The first save keeps its updates when a rolling run deletes the one before it.
    const bool is_current =
        has_same_files && (before == nullptr || kept->stamp_before == stamp_before);
    std::optional<Snapshot> taken;
    if (!is_current && !is_out_of_time) {
      const SnapshotJob next_job{save, before, reader, work};
      taken = source.take ? source.take(next_job) : TakeSnapshot(next_job);
      is_out_of_time =
          taken && !reader.has_read_ahead() && std::chrono::steady_clock::now() >= deadline;
    }
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    if (taken) {
      taken->stamp = stamp;
      taken->stamp_before = stamp_before;
      kept = std::make_shared<const Snapshot>(*std::move(taken));
    } else if (!is_current) {
      ++next.waiting;
      if (!has_same_files) continue;
    }
    next.snapshots.push_back(kept);
    if (kept->problem.ok()) before = kept.get();
  }
  return next;
}

}  // namespace ckptscope
