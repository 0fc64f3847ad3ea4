#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/comparison.h"

namespace ckptscope {

constexpr std::string_view kEffectiveStep = "effective step";

// One slot of a weight, or Adam's effective step, on both sides.
struct SlotComparison {
  size_t weight = 0;  // The index of the weight's pair.
  std::string slot;
  std::array<TensorHandle, 2> values;  // Null for a side that lacks the slot.
  std::array<std::optional<double>, 2> root_mean_squares;
  std::string remark;       // Such as "reset in B".
  bool is_problem = false;  // The remark reports a problem, not only different step counts.
};

// For each of `weights`, compares the slots and then the effective step, which is bias-corrected
// with each run's own step count. Fails only when cancelled.
absl::StatusOr<std::vector<SlotComparison>> CompareSlots(const Comparison& comparison,
                                                         std::span<const size_t> weights,
                                                         const Work& work = {});

}  // namespace ckptscope
