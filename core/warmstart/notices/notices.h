#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/findings/findings.h"
#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// One way to put something right.
struct Remedy {
  // What the user must say first, in place of `apply`.
  enum class Asks : std::uint8_t { kNothing, kVocabularies, kFill, kOtherSettings };

  std::string title;
  std::function<void(Plan&)> apply;
  Asks asks = Asks::kNothing;
};

// A conflict, a trap or a remark.
struct Notice {
  std::string kind;  // For scripts, such as "restores_global_step".
  Severity severity = Severity::kWarning;
  std::string message;
  std::optional<size_t> item;  // The first of the target's that it is about.
  std::vector<Remedy> remedies;
};

// The gravest first. It reads counters and the versions of tables, and fails only when cancelled.
absl::StatusOr<std::vector<Notice>> NoticesOf(const Mapping& mapping, const Work& work = {});

// What can be done about one item, in conflict or not.
std::vector<Remedy> RemediesFor(const Mapping& mapping, size_t item);

// The size of Adam's update number `update` under a constant gradient, against its normal size, if
// it counts on from `steps` but its moments start from zero.
double UncorrectedUpdate(double steps, int update, double beta1 = 0.9, double beta2 = 0.999);

}  // namespace ckptscope
