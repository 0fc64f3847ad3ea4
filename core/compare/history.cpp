#include "core/compare/history.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <absl/hash/hash.h>
#include <fmt/format.h>

#include "core/analysis/global_step.h"
#include "core/analysis/reading_plan.h"
#include "core/analysis/rows/row_join.h"
#include "core/analysis/statistics/statistics.h"
#include "core/base/text.h"

namespace ckptscope {
namespace {

// Returns a stamp that changes whenever any of the save's files changes.
std::string StampOf(const Save& save) {
  std::string stamp = save.address.text();
  for (const Address& file : save.files) stamp += ';' + VersionOf(file);
  return stamp;
}

void WillStamp(std::span<const Save> saves) {
  std::vector<Address> files;
  for (const Save& save : saves) std::ranges::copy(save.files, std::back_inserter(files));
  WillStat(files);
}

uint64_t IdentityOf(const Inventory& side, const Item& item) {
  const std::vector<TensorId> tensors =
      item.table != nullptr ? item.table->members : std::vector{item.tensor};
  std::vector<int64_t> facts(item.shape.begin(), item.shape.end());
  facts.push_back(static_cast<int64_t>(item.dtype));
  for (const TensorId tensor : tensors) {
    for (size_t slice = 0; slice < side.Stored(tensor).info().slices.size(); ++slice) {
      const std::optional<ChecksumValue> crc =
          side.model().stored().StoredChecksum({tensor, slice});
      if (!crc) return 0;
      facts.push_back(crc->value);
    }
  }
  return StableHash({reinterpret_cast<const char*>(facts.data()), facts.size() * sizeof(int64_t)}) |
         1;
}

absl::StatusOr<std::unique_ptr<Inventory>> OpenWhole(const Save& save) {
  CKPT_ASSIGN_OR_RETURN(auto model, Model::Open(save));
  const Checkpoint& stored = model->stored();
  const bool is_whole =
      stored.is_listing_complete() &&
      std::ranges::all_of(stored.tensors(), &absl::Status::ok, &TensorInfo::problem);
  if (!is_whole && !stored.problems().empty()) return stored.problems().front();
  return std::make_unique<Inventory>(std::move(model), Inventory::Coverage::kEveryKey);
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
  SnapshotTaker(const Snapshot* earlier, const Snapshot* before, const Work& work,
                ScanDetails* details)
      : earlier_(earlier), before_(before), work_(work), details_(details) {}

  absl::Status Fill(Snapshot& snapshot) {
    CKPT_ASSIGN_OR_RETURN(now_, OpenWhole(snapshot.save));
    if (before_ != nullptr) previous_ = OpenWhole(before_->save).value_or(nullptr);
    snapshot.global_step = TrainingStepOf(now_->model());
    snapshot.counters = ReadStepCounters(now_->model());
    for (const TensorInfo& tensor : now_->model().stored().tensors()) work_.Expect(tensor.bytes);
    if (details_ != nullptr) {
      details_->model = now_->shared_model();
      details_->statistics.resize(now_->model().stored().tensors().size());
    }
    const auto plan = OrderOfReading().Plan();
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
  static const Trace* FindIdenticalTrace(const Snapshot* snapshot, const Trace& trace) {
    const Trace* found = snapshot != nullptr ? snapshot->Find(trace.path) : nullptr;
    return found != nullptr && trace.identity != 0 && found->identity == trace.identity ? found
                                                                                        : nullptr;
  }

  // Each tensor is read for its statistics, and then beside its partner for the update.
  ReadingOrder OrderOfReading() const {
    ReadingOrder order;
    for (size_t i = 0; now_->model().save().address.is_remote() && i < now_->size(); ++i) {
      const Item& item = (*now_)[i];
      const Trace trace{.path = item.path, .identity = IdentityOf(*now_, item)};
      if (!IsNumeric(item.dtype) || FindIdenticalTrace(before_, trace) != nullptr) continue;
      order.Add(now_->model().stored(), item.tensor);
      if (const auto partner = previous_ ? previous_->FindPath(item.path) : std::nullopt)
        order.Add(previous_->model().stored(), (*previous_)[*partner].tensor);
    }
    return order;
  }

  absl::Status AddTrace(size_t number, Snapshot& snapshot) const {
    const Item& item = (*now_)[number];
    const TensorHandle values = now_->JoinedValuesOf(number);
    Trace trace{.path = item.path, .identity = IdentityOf(*now_, item)};
    const Trace* unchanged = FindIdenticalTrace(before_, trace);
    if (const Trace* known =
            unchanged != nullptr ? unchanged : FindIdenticalTrace(earlier_, trace)) {
      trace = *known;
      work_.Advance(values.info().bytes);
    } else {
      // Verify a table's ids too, since they decide which rows are compared.
      if (item.table != nullptr)
        CKPT_RETURN_IF_ERROR(VerifyVariable(now_->model(), item.variable, {work_.stop}));
      CKPT_ASSIGN_OR_RETURN(const Statistics statistics,
                            ComputeStatistics(*values.checkpoint, values.id, work_));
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
    const absl::StatusOr<Difference> difference =
        item.table != nullptr
            ? CompareTables((*previous_)[*partner], item)
            : CompareTensors(previous_->ValuesOf(*partner), now_->ValuesOf(number), {work_.stop});
    if (!difference.ok() || difference->compared == 0) return;
    trace.update = difference->NormOfChange();
    trace.norm_before = difference->NormOfA();
  }

  absl::StatusOr<Difference> CompareTables(const Item& before, const Item& now) const {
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

  const Snapshot* earlier_;
  const Snapshot* before_;
  const Work& work_;
  ScanDetails* details_;
  std::unique_ptr<Inventory> now_;
  std::unique_ptr<Inventory> previous_;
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

Snapshot TakeSnapshot(const Save& save, const Snapshot* earlier, const Snapshot* before,
                      const Work& work, ScanDetails* details) {
  Snapshot snapshot{.save = save};
  snapshot.problem = SnapshotTaker(earlier, before, work, details).Fill(snapshot);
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
                                std::chrono::milliseconds time_budget,
                                const SnapshotSource& source) {
  const JobScope job(work.stop);
  WillStamp(saves);
  const auto deadline = std::chrono::steady_clock::now() + time_budget;
  History next;

  std::map<std::string_view, SnapshotPtr> by_prefix;
  for (const SnapshotPtr& each : known.snapshots) by_prefix[each->save.address.text()] = each;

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
      taken = source ? source(save, kept.get(), before, work)
                     : TakeSnapshot(save, kept.get(), before, work);
      is_out_of_time = taken && std::chrono::steady_clock::now() >= deadline;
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
