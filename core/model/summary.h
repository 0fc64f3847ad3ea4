#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace ckptscope {

enum class OptimizerState : std::uint8_t { kAbsent, kPartial, kFull };

// Where a checkpoint's bytes go, and what it holds of an optimizer.
struct Summary {
  std::array<int64_t, kRoleCount> bytes_by_role{};
  int64_t bytes_in_copies = 0;
  std::set<std::string> optimizers;
  int64_t weights_with_slots = 0;
  std::vector<VariableId> weights_without_slots;  // Not frozen ones, nor target networks.
  std::vector<VariableId> slots_without_weights;
  // Those of an optimizer that must have slots, if there is no slot at all.
  std::vector<VariableId> counters_without_slots;
  std::string unread_optimizer_file;
  std::vector<std::string> remarks;

  static Summary Of(const Model& model);

  OptimizerState state() const;
  // "Full state of Adam, for 11 weights. The checkpoint is 3.0 times the size of the model."
  std::string Sentence() const;
};

}  // namespace ckptscope
