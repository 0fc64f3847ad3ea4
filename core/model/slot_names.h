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
  bool is_guessed = false;  // Only the slot's name speaks for the optimizer.
};

// "Adam_3" is {"Adam", 3}, and "Adam" is {"Adam", 0}.
struct NumberedName {
  std::string_view stem;
  int number = 0;
};
NumberedName WithoutNumber(std::string_view name);

// The usual spelling of an optimizer's name, if it is one: "adam_1" gives "Adam".
std::optional<std::string_view> KnownOptimizer(std::string_view name);

// Those that are sums of squares, and so never negative.
bool IsSecondMoment(std::string_view slot);

}  // namespace ckptscope
