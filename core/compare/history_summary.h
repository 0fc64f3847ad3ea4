#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/compare/history.h"

namespace ckptscope {

// The variables at or below a path, in one save.
struct ScopeFigures {
  int64_t non_finite = 0;  // In any of them.
  // Of its weights, or of all if it has none.
  std::optional<double> norm;
  std::optional<double> update;
  std::optional<double> relative_update;
};

ScopeFigures FiguresOf(const Snapshot& snapshot, std::string_view scope);

struct BlowUp {
  size_t snapshot = 0;  // The first with a value that is not finite.
  std::string path;     // The variable that most likely went first.
  int64_t others = 0;   // Layers beside its own that are bad by then.
};

// If several are bad at once, the likeliest is the weight that had moved most in the save before.
std::optional<BlowUp> FindBlowUp(const History& history);

// In one sentence.
std::string VerdictOf(const History& history);

}  // namespace ckptscope
