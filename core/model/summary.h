#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace ckptscope {

enum class OptimizerState : std::uint8_t { kAbsent, kPartial, kFull };

// A checkpoint's size by role, and how much optimizer state it holds.
struct Summary {
  std::array<int64_t, kRoleCount> bytes_by_role{};
  int64_t bytes_in_copies = 0;
  std::set<std::string> optimizers;
  int64_t weights = 0;
  int64_t parameters = 0;  // The elements of the weights. Copies count once.
  int64_t weights_with_slots = 0;
  std::vector<VariableId> weights_without_slots;  // Excludes frozen weights and target networks.
  std::vector<VariableId> slots_without_weights;
  // The counters of an optimizer that needs slots, if the checkpoint has no slots at all.
  std::vector<VariableId> counters_without_slots;

  std::vector<std::string> remarks;

  static Summary Of(const Model& model);

  OptimizerState state() const;
  // "Full state of Adam, for 11 weights. The checkpoint is 3.0 times the size of the model."
  std::string Sentence() const;
  // "2.63 M parameters in 206 weights, plus optimizer state".
  std::string DescribeSize() const;
};

}  // namespace ckptscope
