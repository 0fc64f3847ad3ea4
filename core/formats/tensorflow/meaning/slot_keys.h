#pragma once

#include <absl/functional/function_ref.h>

#include "core/model/slot_names.h"
#include "core/tensor/checkpoint.h"

namespace ckptscope {

// How TensorFlow's keys and training ops name slots.

// From a TF1 suffix such as "Adam_1". `exists` says whether the same weight has another suffix.
std::optional<SlotKind> SlotOfSuffix(std::string_view suffix,
                                     absl::FunctionRef<bool(const std::string&)> exists);

// From the part of a training op's name after "Apply", and the slot's place among its inputs.
std::optional<SlotKind> SlotOfOp(std::string_view op, int position);

bool IsKnownSlot(std::string_view name);

// From no more than the name that a TF2 optimizer gave it.
SlotKind GuessLinkedSlot(std::string_view name);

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
