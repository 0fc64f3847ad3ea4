#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/findings/findings.h"
#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// One way to fix the problem in a notice.
struct Remedy {
  // What to ask the user for. If anything is asked, `apply` is not used.
  enum class Asks : std::uint8_t { kNothing, kVocabularies, kFill, kOtherSettings };

  std::string title;
  std::function<void(Plan&)> apply;
  Asks asks = Asks::kNothing;
};

// An error, warning or note about a plan.
struct Notice {
  std::string kind;  // For scripts, such as "restores_global_step".
  Severity severity = Severity::kWarning;
  std::string message;
  std::optional<size_t> item;  // The first target item that the notice concerns.
  std::vector<Remedy> remedies;
};

// Returns the most severe notices first. Reads counters and table versions, and fails only when
// cancelled.
absl::StatusOr<std::vector<Notice>> NoticesOf(const Mapping& mapping, const Work& work = {});

// Returns the remedies for one item, whether or not the item has a conflict.
std::vector<Remedy> RemediesFor(const Mapping& mapping, size_t item);

// Returns the size of Adam's update number `update` relative to normal, under a constant gradient,
// when the step count continues from `steps` but the moments start from zero.
double UncorrectedUpdate(double steps, int update, double beta1 = 0.9, double beta2 = 0.999);

}  // namespace ckptscope
