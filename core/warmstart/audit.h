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
  std::string key;         // Empty if only the source has it.
  std::string source_key;  // Empty if only the new run has it.
  Role role = Role::kOther;
  Verdict verdict = Verdict::kAbsent;
  std::optional<double> relative_l2;
  std::string detail;
  std::optional<bool> was_planned;  // To be loaded.
  bool is_all_zeros = false;        // Which are equal whether or not they were loaded.
  // A table with one row in a hundred unchanged, or whose rows still point the source's way.
  bool shows_its_source = false;
  bool is_untrained = false;  // It differs from the source, and training cannot be why.
  std::optional<PairedBy> evidence;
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

  std::vector<std::string> caveats;  // Doubts about the pairs, and rows that are left out.

  int64_t Count(Verdict verdict) const;
  int64_t Surprises() const;
  // In a sentence or two.
  std::string Summary() const;
};

// `mapping` is resolved with the new run's save as its target. Fails only when cancelled.
absl::StatusOr<Audit> AuditWarmStart(const Mapping& mapping, const AuditOptions& options,
                                     const Work& work = {});

}  // namespace ckptscope
