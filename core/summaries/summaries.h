#pragma once

#include "core/compare/history/history.h"

namespace ckptscope {

// Where the summaries of a run are kept.
struct SummaryPlace {
  Address folder;         // If it is not empty, it is read, but only ScanRun writes it.
  bool is_cache = false;  // The user's cache, which also keeps what is scanned.
};

// For Advance. It takes the snapshots of `run` from their summaries where those are current. The
// other saves are read if `may_read`, by an SSH host's own `ckpt` if it has one.
SnapshotSource SourceOfSnapshots(SummaryPlace place, std::vector<Save> run, bool may_read = true);

// For each stored tensor. None unless `folder` has a current summary of the model.
std::optional<std::vector<absl::StatusOr<Statistics>>> RecallStatistics(const Model& model,
                                                                        const Address& folder);

struct ScannedSave {
  enum class Status : std::uint8_t { kCurrent, kScanned, kToScan };

  Address address;
  Status status = Status::kCurrent;
  absl::Status damage;
};

struct ScanRequest {
  std::vector<Save> run;
  std::vector<size_t> chosen;  // In order. Earlier saves are read too, for the updates.
  std::filesystem::path folder;
  bool is_dry = false;
};

// Writes a summary of each chosen save that lacks a current one. Damage is recorded, while a
// failure of a storage ends the scan.
absl::StatusOr<std::vector<ScannedSave>> ScanRun(const ScanRequest& request, const Work& work);

}  // namespace ckptscope
