#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/rare_text.h"
#include "core/formats/graph.h"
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

constexpr std::string_view kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";
// In the key of a slot that hangs from its weight.
constexpr std::string_view kSlotMark = "/.OPTIMIZER_SLOT/";

// A key without the suffix that every variable of an object-based checkpoint has.
std::string_view ShortKey(std::string_view key);
std::string_view LastPart(std::string_view name);

// Both by the last part of a name. Iteration counts are among an optimizer's counters.
bool IsIterationCount(std::string_view part);
bool IsOptimizerCounterName(std::string_view part);

// What one stored tensor is.
struct Meaning {
  std::string name;  // The variable's own; empty if the files do not give it.
  std::optional<bool> trainable;
  RareText fetch;
  // Its path through the model's objects, if its key leads through an optimizer's instead.
  RareText path_in_model;
  Role role = Role::kOther;
  const char* evidence = nullptr;  // Why it has that role; null until one is given.
  std::optional<TensorId> slot_of;
  std::string slot;  // Adam's are "m" and "v".
  std::string optimizer;
  bool is_optimizer_guessed = false;
  bool is_optimizer_counter = false;  // Such as a beta power or a count of iterations.

  // The first evidence given stands, so the surest must come first.
  void Decide(Role new_role, const char* why);
  void DecideSlot(std::optional<TensorId> weight, SlotKind kind, const char* why);
};

// One for each tensor. `graph` may be null. An object graph that cannot be read adds to `problems`.
std::vector<Meaning> InferMeanings(const Checkpoint& checkpoint, const Graph* graph,
                                   std::vector<absl::Status>& problems);

}  // namespace ckptscope
