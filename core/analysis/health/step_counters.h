#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace ckptscope {

// A scalar that shows how far training has come.
struct StepCounter {
  enum class Kind : std::uint8_t { kGlobalStep, kIterations, kBeta1Power, kBeta2Power };

  std::string key;
  Kind kind = Kind::kGlobalStep;
  double value = 0;
};

// In the order of their keys.
std::vector<StepCounter> ReadStepCounters(const Model& model);

// Whether any counter shows fewer than 50 steps. Until then zero moments are normal: no gradient
// passes a LoRA B or a gamma that starts at zero.
bool IsEarly(std::span<const StepCounter> counters);
inline bool IsSettled(std::span<const StepCounter> counters) {
  return !counters.empty() && !IsEarly(counters);
}

// Whether an optimizer's counter went back between two saves, while the global step went on.
bool WasOptimizerReset(std::span<const StepCounter> before, std::span<const StepCounter> after);

}  // namespace ckptscope
