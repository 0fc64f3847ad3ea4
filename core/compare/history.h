#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/statistics/distribution.h"
#include "core/model/inventory.h"

namespace ckptscope {

// One numeric variable in one save.
struct Trace {
  std::string path;
  Role role = Role::kOther;
  uint64_t identity = 0;  // From its shape and checksums; 0 if the format has none.
  int64_t count = 0;
  int64_t non_finite = 0;
  double l2 = 0;  // Of the finite values, as all figures are.
  std::optional<Sketch> sketch;
  // From the save before: ‖now − before‖ and ‖before‖, over a table's common rows.
  std::optional<double> update;
  double norm_before = 0;
};

// What is kept of a save, from one reading whose checksums held. A tensor whose index entry is
// unchanged is taken on trust.
struct Snapshot {
  Save save;
  std::string stamp;         // Of its files' sizes and times.
  std::string stamp_before;  // That of the save which its updates are from.
  std::optional<int64_t> global_step;
  absl::Status problem;       // Then only the traces that are not finite are kept.
  std::vector<Trace> traces;  // In the natural order of their paths.
  std::vector<std::string> non_finite_keys;
  int64_t scanned_bytes = 0;  // Those that it did not know from before.

  // The step, or failing that the number in its name.
  std::optional<int64_t> Position() const;
  const Trace* Find(std::string_view path) const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

struct History {
  std::vector<SnapshotPtr> snapshots;  // In the order of the saves.
  size_t waiting = 0;                  // Saves that have yet to be read.
};

// The saves of the run that `member` is of, as they are now.
std::vector<Save> SavesOfRun(const Save& member);

// Whether Advance would change nothing. It reads only the files' sizes and times.
bool IsUpToDate(const History& known, std::span<const Save> saves);

// Brings `known` nearer to `saves`, by reading one, and more until `stint` has passed: each call
// looks at every save's files, which for small saves costs more than reading one. Saves that are
// gone leave; a changed one is read again. Fails only when cancelled.
absl::StatusOr<History> Advance(const History& known, std::span<const Save> saves,
                                const Work& work = {}, std::chrono::milliseconds stint = {});

}  // namespace ckptscope
