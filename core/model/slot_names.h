#pragma once

#include <optional>
#include <string_view>

namespace ckptscope {

// What optimizers call their slots.

constexpr std::string_view kAverageSlot = "ema";
constexpr std::string_view kGradientSumSlot = "accumulated_gradient";

struct SlotKind {
  std::string_view optimizer;
  std::string_view name;
  bool is_guessed = false;  // The optimizer is inferred from the slot's name alone.
};

// "Adam_3" is {"Adam", 3}, and "Adam" is {"Adam", 0}.
struct NumberedName {
  std::string_view stem;
  int number = 0;
};
NumberedName WithoutNumber(std::string_view name);

// Returns the usual spelling if `name` is a known optimizer: "adam_1" gives "Adam".
std::optional<std::string_view> KnownOptimizer(std::string_view name);

// Whether the slot is a sum of squares, and so is never negative.
bool IsSecondMoment(std::string_view slot);

}  // namespace ckptscope
