#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/comparison.h"

namespace ckptscope {

constexpr std::string_view kEffectiveStep = "step";

// One slot of a weight, or Adam's effective step, on both sides.
struct SlotComparison {
  size_t weight = 0;  // Its pair.
  std::string slot;
  std::array<TensorHandle, 2> values;  // Null where it is missing.
  std::array<std::optional<double>, 2> root_mean_squares;
  std::string remark;     // Such as "reset in B" or "3 ids of A's weights have no row".
  bool is_amiss = false;  // The remark tells of more than step counts.
};

// For each of `weights`, its slots and then the step, which each run's own count corrects. Fails
// only when cancelled.
absl::StatusOr<std::vector<SlotComparison>> CompareSlots(const Comparison& comparison,
                                                         std::span<const size_t> weights,
                                                         const Work& work = {});

}  // namespace ckptscope
