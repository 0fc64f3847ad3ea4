#pragma once

#include <optional>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "core/tensor/checkpoint.h"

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

// From a TF1 suffix such as "Adam_1". `exists` says whether the same weight has another suffix.
std::optional<SlotKind> SlotOfSuffix(std::string_view suffix,
                                     absl::FunctionRef<bool(const std::string&)> exists);

// From the part of a training op's name after "Apply", and the slot's place among its inputs.
std::optional<SlotKind> SlotOfOp(std::string_view op, int position);

// The usual spelling of an optimizer's name, if it is one: "adam_1" gives "Adam".
std::optional<std::string_view> KnownOptimizer(std::string_view name);

bool IsKnownSlot(std::string_view name);

// From no more than the name that a TF2 optimizer gave it.
SlotKind GuessLinkedSlot(std::string_view name);

// Those that are sums of squares, and so never negative.
bool IsSecondMoment(std::string_view slot);

struct NamedSlot {
  std::optional<TensorId> weight;
  SlotKind slot;
};
// By its key and shape alone.
std::optional<NamedSlot> FindSlotByName(const Checkpoint& checkpoint, TensorId tensor);

// Calls `visit` with `path`, and then with ever more of its first scopes moved to `front`, until it
// returns true. An optimizer may have put scopes of its own in front of a weight's name.
void ForEachTail(std::string_view path,
                 absl::FunctionRef<bool(std::string_view front, std::string_view tail)> visit);

}  // namespace ckptscope
