#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/health/matrices.h"
#include "core/analysis/health/step_counters.h"
#include "core/analysis/statistics/distribution.h"
#include "core/analysis/statistics/statistics.h"
#include "core/compare/history/run_reader.h"
#include "core/model/inventory.h"
#include "core/model/locate.h"

namespace ckptscope {

// One numeric variable in one save.
struct Trace {
  std::string path;
  Role role = Role::kOther;
  uint64_t identity = 0;  // A hash of the shape and checksums; 0 if the format has no checksums.
  int64_t count = 0;
  int64_t non_finite = 0;
  double l2 = 0;  // All statistics cover only the finite values.
  bool is_constant = false;
  std::optional<Sketch> sketch;
  // ‖now − before‖ and ‖before‖, relative to the previous save. Keyed tables use their common rows.
  std::optional<double> update;
  double norm_before = 0;

  std::string key;  // Empty for a slot whose values are finite, to save memory.
  bool is_matrix = false;
  bool has_rows = false;                // A keyed table, or a tensor with two axes or more.
  Family family = Family::kNone;        // kNone also for a matrix that is constant or not finite.
  std::optional<double> sibling_ratio;  // Its scale over the median of its family.

  // The root of the mean square.
  double scale() const { return count > 0 ? l2 / std::sqrt(static_cast<double>(count)) : 0; }
};

// The summary of one save, from a read that verified the checksums. A tensor whose index entry has
// not changed is not read again.
struct Snapshot {
  Save save;
  std::string stamp;         // The versions of the save's files.
  std::string stamp_before;  // The stamp of the save that the updates are relative to.
  std::optional<int64_t> global_step;
  absl::Status problem;       // After an error, only non-finite traces are kept.
  std::vector<Trace> traces;  // In the natural order of their paths.
  std::vector<std::string> non_finite_keys;
  std::vector<StepCounter> counters;
  double median_scale = 0;    // Of the matrices that are not zero.
  int64_t scanned_bytes = 0;  // Bytes read, not counting tensors whose results were reused.

  bool is_from_summary = false;
  Address summarized;  // If `save` is itself a summary, the save that it stands for.

  const Address& address() const { return summarized.empty() ? save.address : summarized; }
  // Returns the global step, or else the number in the save's name.
  std::optional<int64_t> Position() const;
  const Trace* Find(std::string_view path) const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

struct History {
  std::vector<SnapshotPtr> snapshots;  // In the order of the saves.
  size_t waiting = 0;                  // Saves that have yet to be read.

  // Null if no save can be read.
  SnapshotPtr LatestReadable() const;
  // Makes Advance read the failed saves again. An error can go away without a change to the files,
  // as when a permission is granted.
  void RetryFailedSaves();
};

// What a scan has found besides the snapshot.
struct ScanDetails {
  std::shared_ptr<const Model> model;                 // Null if the save does not open.
  std::vector<std::optional<Statistics>> statistics;  // Of the stored tensors that it has read.
};

struct SnapshotJob {
  const Save& save;
  const Snapshot* before;  // That of the nearest earlier sound save, or null.
  RunReader& reader;
  const Work& work;
};

// Reads a save. `details` may be null. The caller must check the work before it trusts the result.
Snapshot TakeSnapshot(const SnapshotJob& job, ScanDetails* details = nullptr);

struct SnapshotSource {
  // Stands in for TakeSnapshot. If it gives nothing, the save counts as waiting.
  std::function<std::optional<Snapshot>(const SnapshotJob&)> take;
  // False for a save whose snapshot it has.
  RunReader::Filter needs_reading;
};

// How much one call of Advance does.
struct Pace {
  std::chrono::milliseconds time_budget{};
  // Results come a group at a time, and the last save of a group is read again with the next.
  size_t largest_group = RunReader::kLargestGroup;
};

// Whether Advance would change nothing. It reads only the files' sizes and times.
bool IsUpToDate(const History& known, std::span<const Save> saves);

// Updates `known` towards `saves`. Reads at least one group, and continues until the time budget
// has passed, because each call checks every save's files, which costs more than reading a small
// save. Deleted saves are removed, and changed saves are read again. Fails only when cancelled, or
// when a storage fails.
absl::StatusOr<History> Advance(const History& known, std::span<const Save> saves,
                                const Work& work = {}, const Pace& pace = {},
                                const SnapshotSource& source = {});

}  // namespace ckptscope
