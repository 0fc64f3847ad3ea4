#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/history/history.h"

namespace ckptscope {

// The first save in which a run went wrong, with or without NaN.
struct Onset {
  enum class Sign : std::uint8_t { kNonFinite, kGrowth, kOutlier };

  size_t snapshot = 0;
  std::optional<size_t> last_healthy;
  Sign sign = Sign::kNonFinite;
  std::string path;
  std::string key;
  double factor = 0;  // How much the weight grew, or its scale over that of its siblings.
};

// None for a healthy run.
std::optional<Onset> FindOnset(const History& history);

// The first snapshot after each reset of the optimizer.
std::vector<size_t> FindOptimizerResets(const History& history);

}  // namespace ckptscope
