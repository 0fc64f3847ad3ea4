#pragma once

#include <map>

#include "core/summaries/summaries.h"
#include "core/summaries/summary_file.h"

namespace ckptscope {

// Finds, makes and keeps the summaries of one run.
class RunSummaries {
 public:
  RunSummaries(SummaryPlace place, std::vector<Save> run)
      : place_(std::move(place)), run_(std::move(run)) {}

  // A summary of the save's files as they are now. Its updates may be from another save than they
  // should.
  std::optional<stored::Summary> Find(const Save& save) const;
  // The same from the save's SSH host, which is asked for the next saves too.
  std::optional<stored::Summary> FindOnHost(const Save& save, const Work& work);

  struct Scan {
    Snapshot snapshot;
    std::optional<stored::Summary> summary;  // None after an error that may pass.
  };
  absl::StatusOr<Scan> Make(const SnapshotJob& job, bool with_tensors);

  // Fails if the folder has the summary of another run's save under this name.
  absl::Status CheckMayReplace(const Save& save) const;
  absl::Status Keep(const Save& save, const stored::Summary& summary) const;

 private:
  stored::SaveMark MarkOf(const Save& save) const;

  SummaryPlace place_;
  std::vector<Save> run_;
  std::optional<stored::SaveMark> last_mark_;
  bool has_asked_host_ = false;
  std::map<Address, stored::Summary> from_host_;
};

}  // namespace ckptscope
