#pragma once

#include <absl/functional/function_ref.h>

#include "core/model/slot_names.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// How TensorFlow's keys and training ops name slots.

// Identifies a slot by a TF1 suffix such as "Adam_1". `exists` says whether the same weight has a
// slot with a given suffix.
std::optional<SlotKind> SlotOfSuffix(std::string_view suffix,
                                     absl::FunctionRef<bool(const std::string&)> exists);

// Identifies a slot by the part of a training op's name after "Apply", and the slot's position
// among the op's slots.
std::optional<SlotKind> SlotOfOp(std::string_view op, int position);

bool IsKnownSlot(std::string_view name);

// Guesses the kind of slot from only the name that a TF2 optimizer gave it.
SlotKind GuessLinkedSlot(std::string_view name);

struct NamedSlot {
  std::optional<TensorId> weight;
  SlotKind slot;
};
// Uses only the tensor's key and shape.
std::optional<NamedSlot> FindSlotByName(const Checkpoint& checkpoint, TensorId tensor);

// Calls `visit` with all of `path` as `tail`, and then moves one leading scope at a time to
// `front`, until `visit` returns true. An optimizer may put its own scopes before a weight's name.
void ForEachTail(std::string_view path,
                 absl::FunctionRef<bool(std::string_view front, std::string_view tail)> visit);

}  // namespace ckptscope
