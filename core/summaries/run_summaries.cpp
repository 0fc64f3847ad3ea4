#include "core/summaries/run_summaries.h"

#include "core/output/output.h"
#include "core/storage/cache_folder.h"
#include "core/summaries/host_scan.h"
#include "core/summaries/save_mark.h"

namespace ckptscope {
namespace {

std::string KeyInCache(const Save& save) { return "summary\n" + save.address.Absolute().text(); }

Address SummaryFileIn(const Address& folder, const Save& save) {
  return (folder / save.address.name()).WithSuffix(kSummarySuffix);
}

// A refused permission or a lack of memory says nothing about the save.
bool Lasts(const absl::Status& status) {
  return status.ok() || absl::IsDataLoss(status) || absl::IsInvalidArgument(status) ||
         absl::IsUnimplemented(status);
}

absl::StatusOr<std::vector<absl::StatusOr<Statistics>>> AllStatistics(const ScanDetails& details,
                                                                      const Work& work) {
  std::vector<absl::StatusOr<Statistics>> all(details.statistics.size());
  std::vector<TensorId> unread;
  for (size_t i = 0; i < all.size(); ++i) {
    if (const std::optional<Statistics>& known = details.statistics[i]) {
      all[i] = *known;
    } else {
      unread.push_back(TensorAt(i));
    }
  }
  CKPT_RETURN_IF_ERROR(
      ComputeStatistics(details.model->stored(), unread, work,
                        [&](TensorId tensor, const absl::StatusOr<Statistics>& result) {
                          all[IndexOf(tensor)] = result;
                        }));
  return all;
}

}  // namespace

std::optional<stored::Summary> RunSummaries::Find(const Save& save) const {
  absl::StatusOr<stored::Summary> summary = absl::NotFoundError("");
  if (place_.is_cache) summary = ParseSummary(ReadFromCache(KeyInCache(save)).value_or(""));
  if (!place_.folder.empty()) summary = ReadSummary(SummaryFileIn(place_.folder, save));
  if (!summary.ok() || !IsMarkOf(summary->save(), save)) return std::nullopt;
  // A copy may be sound where its original was not.
  if (!DamageIn(*summary).ok() && summary->save().location() != save.address.Absolute().text())
    return std::nullopt;
  return *std::move(summary);
}

std::optional<stored::Summary> RunSummaries::FindOnHost(const Save& save, const Work& work) {
  const auto next = std::ranges::find(run_, save);
  if (save.address.scheme() != "ssh" || next == run_.end()) return std::nullopt;
  // All the rest is asked for at once, since each call may need a login.
  if (!std::exchange(has_asked_host_, true)) {
    from_host_ = ScanOnHost({next, run_.end()}, work);
    for (const Save& each : run_) {
      if (place_.is_cache && from_host_.contains(each.address))
        Keep(each, from_host_.at(each.address)).IgnoreError();
    }
  }
  auto found = from_host_.extract(save.address);
  return found && IsMarkOf(found.mapped().save(), save) ? std::optional(std::move(found.mapped()))
                                                        : std::nullopt;
}

absl::StatusOr<RunSummaries::Scan> RunSummaries::Make(const SnapshotJob& job, bool with_tensors) {
  const auto& [save, before, reader, work] = job;
  // The files are looked at first, so that a change during the scan makes the summary stale.
  stored::SaveMark mark = MarkOfFiles(save);
  const stored::SaveMark mark_before =
      before != nullptr ? MarkOf(before->save) : stored::SaveMark();
  ScanDetails details;
  Scan scan{TakeSnapshot(job, &details)};
  CKPT_RETURN_IF_ERROR(work.CheckNotCancelled());
  if (!Lasts(scan.snapshot.problem)) return scan;

  stored::Summary summary = SummaryOf(scan.snapshot);
  if (details.model) mark.set_digest(DigestOf(*details.model));
  if (details.model && with_tensors) {
    CKPT_ASSIGN_OR_RETURN(const auto statistics, AllStatistics(details, work));
    for (const absl::StatusOr<Statistics>& result : statistics) {
      if (!Lasts(result.status())) return result.status();
    }
    AddTensors(*details.model, statistics, summary);
  }
  *summary.mutable_save() = mark;
  if (before != nullptr) *summary.mutable_before() = mark_before;
  last_mark_ = std::move(mark);
  scan.summary = std::move(summary);
  return scan;
}

absl::Status RunSummaries::CheckMayReplace(const Save& save) const {
  const Address file = SummaryFileIn(place_.folder, save);
  const absl::StatusOr<stored::Summary> old = ReadSummary(file);
  if (!old.ok() || old->save().location() == save.address.Absolute().text() ||
      IsMarkOf(old->save(), save))
    return absl::OkStatus();
  return absl::AlreadyExistsError(
      fmt::format("{} is a summary of another run's {}; give each run its own folder", file.text(),
                  old->save().location()));
}

absl::Status RunSummaries::Keep(const Save& save, const stored::Summary& summary) const {
  const std::string bytes = BytesOfSummary(summary);
  if (place_.is_cache) WriteToCache(KeyInCache(save), bytes);
  if (place_.folder.empty()) return absl::OkStatus();
  const std::filesystem::path path = SummaryFileIn(place_.folder, save).path();
  Output output{path, InputFiles(save), [&](OutputFiles& files) { return files.Add(path, bytes); }};
  output.makes_parent_folders = true;
  return WriteOutput(output, {});
}

stored::SaveMark RunSummaries::MarkOf(const Save& save) const {
  stored::SaveMark mark = MarkOfFiles(save);
  if (last_mark_ && AreMarksOfOneSave(*last_mark_, mark)) return *last_mark_;
  if (const auto model = Model::Open(save); model.ok()) mark.set_digest(DigestOf(**model));
  return mark;
}

}  // namespace ckptscope
