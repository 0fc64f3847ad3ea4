#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

enum class Verdict : std::uint8_t { kExact, kClose, kDifferent, kAbsent, kUnreadable };
constexpr size_t kVerdictCount = 5;

// For scripts: "exact".
std::string_view VerdictName(Verdict verdict);

// How one variable of a new run compares with the source.
struct AuditEntry {
  std::string path;
  std::string key;         // Empty if only the source has the variable.
  std::string source_key;  // Empty if only the new run has the variable.
  Role role = Role::kOther;
  Verdict verdict = Verdict::kAbsent;
  std::optional<double> relative_l2;
  std::string detail;
  std::optional<bool> was_planned;  // Whether the plan selects the variable.
  bool is_all_zeros = false;        // Zeros are equal whether or not they were loaded.
  // For a keyed table: at least 1% of the rows are unchanged, or the cosine with the source is
  // high.
  bool resembles_source = false;
  bool is_untrained = false;  // The difference from the source cannot be due to training.
  std::optional<PairedBy> evidence;
  bool is_unexpected = false;
};

struct AuditOptions {
  double close_below = 0.5;
  // If false, the plan is used only to pair names.
  bool checks_against_plan = true;
};

struct Audit {
  std::vector<AuditEntry> entries;  // Sorted by role.
  bool has_trained = false;         // A matrix that the plan loads has changed slightly.

  std::vector<std::string> caveats;  // Doubtful pairs, and rows that are not loaded.

  int64_t Count(Verdict verdict) const;
  int64_t UnexpectedCount() const;
  // Summarizes the audit in a few sentences.
  std::string Summary() const;
};

// `mapping` is resolved with the new run's save as its target. Fails only when cancelled.
absl::StatusOr<Audit> AuditWarmStart(const Mapping& mapping, const AuditOptions& options,
                                     const Work& work = {});

}  // namespace ckptscope
