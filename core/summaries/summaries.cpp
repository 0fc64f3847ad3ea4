#include "core/summaries/summaries.h"

#include "core/summaries/run_summaries.h"
#include "core/summaries/save_mark.h"

namespace ckptscope {
namespace {

void DropUpdates(Snapshot& snapshot) {
  for (Trace& trace : snapshot.traces) {
    trace.update.reset();
    trace.norm_before = trace.l2;
  }
}

// When a run deletes a save, the next one is scanned anew. The folder still shows the deleted one,
// and the updates from it could never be computed again.
void CarryUpdatesOver(const stored::Summary& replaced, stored::Summary& summary) {
  *summary.mutable_older_updates() = replaced.older_updates();
  stored::Summary::Updates& updates = *summary.add_older_updates();
  *updates.mutable_before() = replaced.before();
  for (const stored::Summary::Trace& trace : replaced.traces()) {
    updates.add_update(trace.has_update() ? trace.update() : NAN);
    updates.add_norm_before(trace.norm_before());
  }
}

// A summary that is opened by itself keeps its updates, unless another save has come in between.
Snapshot SnapshotOfSummaryFile(const Save& file, const Snapshot* before) {
  const absl::StatusOr<stored::Summary> summary = ReadSummary(file.address);
  if (!summary.ok()) return {.save = file, .problem = summary.status()};
  Snapshot snapshot = SnapshotIn(*summary, file);
  snapshot.summarized = summary->save().location();
  if (before == nullptr) return snapshot;
  const stored::SaveMark mark =
      ReadSummary(before->save.address).value_or(stored::Summary()).save();
  if (AreMarksOfOneSave(summary->before(), mark)) return snapshot;
  DropUpdates(snapshot);
  for (const stored::Summary::Updates& older : summary->older_updates()) {
    const bool fits = AreMarksOfOneSave(older.before(), mark) &&
                      older.update_size() == summary->traces_size() &&
                      older.norm_before_size() == summary->traces_size();
    for (int i = 0; fits && i < older.update_size(); ++i) {
      if (!std::isnan(older.update(i))) snapshot.traces[i].update = older.update(i);
      snapshot.traces[i].norm_before = older.norm_before(i);
    }
  }
  return snapshot;
}

class SnapshotFinder {
 public:
  SnapshotFinder(SummaryPlace place, std::vector<Save> run, bool may_read)
      : keeps_(place.is_cache), may_read_(may_read), summaries_(std::move(place), std::move(run)) {}

  bool NeedsReading(const Save& save) const { return !summaries_.Find(save); }

  std::optional<Snapshot> Take(const SnapshotJob& job) {
    const Save& save = job.save;
    const Snapshot* before = job.before;
    if (save.format->holds_summaries) return SnapshotOfSummaryFile(save, before);
    const auto fits = [&](const std::optional<stored::Summary>& summary) {
      return summary && (before == nullptr ||
                         (summary->has_before() && IsMarkOf(summary->before(), before->save)));
    };
    std::optional<stored::Summary> summary = summaries_.Find(save);
    if (!fits(summary)) {
      if (!may_read_) return std::nullopt;
      summary = summaries_.FindOnHost(save, job.work);
      if (!fits(summary)) return Read(job);
    }
    Snapshot snapshot = SnapshotIn(*summary, save);
    if (before == nullptr) DropUpdates(snapshot);
    return snapshot;
  }

 private:
  std::optional<Snapshot> Read(const SnapshotJob& job) {
    if (!keeps_) return TakeSnapshot(job);
    absl::StatusOr<RunSummaries::Scan> scan = summaries_.Make(job, false);
    if (!scan.ok()) return std::nullopt;
    if (scan->summary) summaries_.Keep(job.save, *scan->summary).IgnoreError();
    return std::move(scan->snapshot);
  }

  bool keeps_;
  bool may_read_;
  RunSummaries summaries_;
};

class RunScanner {
 public:
  RunScanner(const ScanRequest& request, const Work& work)
      : request_(request),
        run_(request.run),
        work_(work),
        summaries_({request.folder}, ChosenSaves(request)) {}

  absl::StatusOr<ScannedSave> Scan(size_t number) {
    using enum ScannedSave::Status;
    const Save& save = run_[number];
    std::optional<stored::Summary> summary = summaries_.Find(save);
    if (summary && HasRightUpdates(*summary, number))
      return ScannedSave{save.address, kCurrent, DamageIn(*summary)};
    CKPT_RETURN_IF_ERROR(summaries_.CheckMayReplace(save));
    if (request_.is_dry) return ScannedSave{save.address, kToScan};
    const std::optional<stored::Summary> replaced =
        std::exchange(summary, summaries_.FindOnHost(save, work_));
    if (!summary) {
      const SnapshotPtr before = SoundSaveBefore(number);
      CKPT_ASSIGN_OR_RETURN(RunSummaries::Scan scan,
                            summaries_.Make({save, before.get(), reader_, work_}, true));
      if (!scan.summary) return ScannedSave{save.address, kToScan, scan.snapshot.problem};
      summary = std::move(scan.summary);
    }
    if (replaced) CarryUpdatesOver(*replaced, *summary);
    CKPT_RETURN_IF_ERROR(summaries_.Keep(save, *summary));
    return ScannedSave{save.address, kScanned, DamageIn(*summary)};
  }

 private:
  static std::vector<Save> ChosenSaves(const ScanRequest& request) {
    std::vector<Save> saves;
    saves.reserve(request.chosen.size());
    for (const size_t number : request.chosen) saves.push_back(request.run[number]);
    return saves;
  }

  // They must be from the nearest earlier save that is not known to be damaged, if one is left.
  bool HasRightUpdates(const stored::Summary& summary, size_t number) const {
    while (number-- > 0) {
      if (summary.has_before() && IsMarkOf(summary.before(), run_[number])) return true;
      if (!summaries_.Find(run_[number]).value_or(stored::Summary()).has_problem()) return false;
    }
    return true;
  }

  // A save of another part may have no summary yet, and only reading it shows whether it is sound.
  SnapshotPtr SoundSaveBefore(size_t number) {
    while (number-- > 0 && work_.CheckNotCancelled().ok()) {
      const std::optional<stored::Summary> summary = summaries_.Find(run_[number]);
      Snapshot snapshot = summary ? SnapshotIn(*summary, run_[number])
                                  : TakeSnapshot({run_[number], nullptr, reader_, work_});
      if (snapshot.problem.ok()) return std::make_shared<const Snapshot>(std::move(snapshot));
    }
    return nullptr;
  }

  const ScanRequest& request_;
  const std::vector<Save>& run_;
  const Work& work_;
  RunSummaries summaries_;
  RunReader reader_;  // It reads no save ahead, so a scan that is killed loses only one.
};

}  // namespace

SnapshotSource SourceOfSnapshots(SummaryPlace place, std::vector<Save> run, bool may_read) {
  const auto finder = std::make_shared<SnapshotFinder>(std::move(place), std::move(run), may_read);
  return {.take = [finder](const SnapshotJob& job) { return finder->Take(job); },
          .needs_reading = [finder](const Save& save) { return finder->NeedsReading(save); }};
}

std::optional<std::vector<absl::StatusOr<Statistics>>> RecallStatistics(const Model& model,
                                                                        const Address& folder) {
  const std::optional<stored::Summary> summary = RunSummaries({folder}, {}).Find(model.save());
  if (!summary || !std::ranges::equal(summary->tensors(), model.stored().tensors(), {},
                                      &stored::Summary::Tensor::key, &TensorInfo::key))
    return std::nullopt;
  std::vector<absl::StatusOr<Statistics>> all;
  for (const stored::Summary::Tensor& tensor : summary->tensors())
    all.push_back(StatisticsIn(*summary, tensor));
  return all;
}

absl::StatusOr<std::vector<ScannedSave>> ScanRun(const ScanRequest& request, const Work& work) {
  const JobScope job(work.stop);
  const Work of_one_save{work.stop};
  work.Expect(std::ssize(request.chosen));
  RunScanner scanner(request, of_one_save);
  std::vector<ScannedSave> saves;
  for (const size_t number : request.chosen) {
    CKPT_ASSIGN_OR_RETURN(saves.emplace_back(), scanner.Scan(number));
    CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
    work.Advance(1);
  }
  return saves;
}

}  // namespace ckptscope
