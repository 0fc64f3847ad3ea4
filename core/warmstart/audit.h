#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/warmstart/mapping.h"

namespace ckptscope {

enum class Verdict : std::uint8_t { kExact, kClose, kDifferent, kAbsent, kUnreadable };
constexpr size_t kVerdictCount = 5;

// For scripts: "exact".
std::string_view VerdictName(Verdict verdict);

// How one variable of a new run compares with the source.
struct AuditEntry {
  std::string path;
  std::string key;         // Empty if only the source has it.
  std::string source_key;  // Empty if only the new run has it.
  Role role = Role::kOther;
  Verdict verdict = Verdict::kAbsent;
  std::optional<double> relative_l2;
  std::string detail;
  std::optional<bool> was_planned;  // To be loaded.
  bool is_all_zeros = false;        // Which are equal whether or not they were loaded.
  bool has_copied_rows = false;     // A table with at least one row in a hundred unchanged.
  bool is_surprise = false;
};

struct AuditOptions {
  double close_below = 0.5;
  // If not, the plan only pairs names.
  bool holds_to_plan = true;
};

struct Audit {
  std::vector<AuditEntry> entries;  // By role.
  bool has_trained = false;         // A matrix that was to load has moved, but not far.

  int64_t Count(Verdict verdict) const;
  int64_t Surprises() const;
  // In a sentence or two.
  std::string Summary() const;
};

// `mapping` is resolved with the new run's save as its target. Fails only when cancelled.
absl::StatusOr<Audit> AuditWarmStart(const Mapping& mapping, const AuditOptions& options,
                                     const Work& work = {});

}  // namespace ckptscope
