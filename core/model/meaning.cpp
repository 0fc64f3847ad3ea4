#include "core/model/meaning.h"

#include <algorithm>
#include <array>

#include "core/model/slot_names.h"

namespace ckptscope {
bool IsAnyOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

std::string_view RoleName(Role role) {
  constexpr std::array<std::string_view, kRoleCount> kNames = {
      "weight", "moving_statistic", "slot", "moving_average", "counter", "other"};
  return kNames.at(static_cast<size_t>(role));
}

std::string RoleTitle(Role role) {
  std::string title(RoleName(role));
  std::ranges::replace(title, '_', ' ');
  return title;
}

std::string_view LastPart(std::string_view name) { return name.substr(name.rfind('/') + 1); }

bool IsIterationCount(std::string_view part) {
  return IsAnyOf(WithoutNumber(part).stem, {"iter", "iteration", "iterations", "_iterations"});
}

bool IsOptimizerCounterName(std::string_view part) {
  return IsIterationCount(part) ||
         IsAnyOf(WithoutNumber(part).stem,
                 {"beta1_power", "beta2_power", "_u_product", "momentum_cache"});
}

void Meaning::Decide(Role new_role, const char* why) {
  if (evidence != nullptr) return;
  role = new_role;
  evidence = why;
}

void Meaning::DecideSlot(std::optional<TensorId> weight, SlotKind kind, const char* why) {
  if (evidence != nullptr) return;
  slot_of = weight;
  slot = kind.name;
  if (kind.name == kAverageSlot) {
    Decide(Role::kMovingAverage, why);
    return;
  }
  optimizer = kind.optimizer;
  is_optimizer_guessed = kind.is_guessed;
  // DeepRec's AdamAsync keeps beta powers for each weight.
  is_optimizer_counter = IsOptimizerCounterName(kind.name);
  Decide(is_optimizer_counter ? Role::kCounter : Role::kSlot, why);
}

}  // namespace ckptscope
