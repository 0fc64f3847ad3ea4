#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/rare_text.h"
#include "core/model/slot_names.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

enum class Role : std::uint8_t {
  kWeight,
  kMovingStatistic,
  kSlot,
  kMovingAverage,
  kCounter,
  kOther
};
constexpr size_t kRoleCount = 6;

// For scripts, "moving_statistic"; for people, "moving statistic".
std::string_view RoleName(Role role);
std::string RoleTitle(Role role);

bool IsAnyOf(std::string_view word, std::initializer_list<std::string_view> words);
std::string_view LastPart(std::string_view name);

// Both by the last part of a name. Iteration counts are among an optimizer's counters.
bool IsIterationCount(std::string_view part);
bool IsOptimizerCounterName(std::string_view part);

// What one stored tensor is.
struct Meaning {
  std::string name;  // The variable's own; empty if the files do not give it.
  std::optional<bool> trainable;
  // Its key with "/" between the parts, if the format separates them otherwise.
  RareText path;
  RareText fetch;
  // Its path through the model's objects, if its key leads through an optimizer's instead.
  RareText path_in_model;
  Role role = Role::kOther;
  const char* evidence = nullptr;  // Why it has that role; null until one is given.
  std::optional<TensorId> slot_of;
  std::string slot;  // Adam's are "m" and "v".
  std::string optimizer;
  bool is_bookkeeping = false;  // The format's own record, such as an object graph.
  bool is_optimizer_guessed = false;
  bool is_optimizer_counter = false;  // Such as a beta power or a count of iterations.

  // The first evidence given stands, so the surest must come first.
  void Decide(Role new_role, const char* why);
  void DecideSlot(std::optional<TensorId> weight, SlotKind kind, const char* why);
};

}  // namespace ckptscope
