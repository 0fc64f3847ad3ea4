#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/rare_text.h"
#include "core/model/optimizers/shared_word.h"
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

// RoleName is for scripts ("moving_statistic"), and RoleTitle is for display ("moving statistic").
std::string_view RoleName(Role role);
std::string RoleTitle(Role role);

bool IsAnyOf(std::string_view word, std::initializer_list<std::string_view> words);
std::string_view LastPart(std::string_view name);

// Both functions take the last component of a name. An iteration count is also an optimizer
// counter.
bool IsIterationCount(std::string_view part);
bool IsOptimizerCounterName(std::string_view part);

// What one stored tensor is.
struct Meaning {
  std::string name;  // The variable's own name; empty if the files do not record it.

  // The key with "/" between its components, if the format uses another separator.
  RareText path;
  RareText fetch;
  // The path through the model's objects, if the key leads through an optimizer instead.
  RareText path_in_model;

  const char* evidence = nullptr;  // The reason for the role; null until a role is decided.
  std::optional<TensorId> slot_of;
  SharedWord slot;  // Adam's are "m" and "v".
  SharedWord optimizer;
  Role role = Role::kOther;
  std::optional<bool> trainable;
  // If not zero, the two halves of each run of this many rows are stored interleaved.
  uint16_t interleaved_rows = 0;
  bool is_bookkeeping = false;   // The format's own record, such as an object graph.
  bool has_units_first = false;  // Output units lie along the first axis, as in PyTorch.
  bool may_be_infinite = false;  // In a sound save, as a best score so far or a mask may be.
  bool is_optimizer_guessed = false;
  bool is_tie_guessed = false;  // `slot_of` is inferred from order and shapes.
  bool is_tie_corrected = false;
  bool is_optimizer_counter = false;  // Such as a beta power or a count of iterations.

  // Only the first call has an effect, so apply the most reliable evidence first.
  void Decide(Role new_role, const char* why);
  void DecideSlot(std::optional<TensorId> weight, SlotKind kind, const char* why);
};

}  // namespace ckptscope
