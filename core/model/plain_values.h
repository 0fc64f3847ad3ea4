#pragma once

#include "core/tensor/checkpoint.h"

namespace ckptscope {

// For a line of text. A string is in quotes.
std::string ShortTextOf(const PlainValue& value);

// Leaves out an optimizer's lists of parameters and their steps, which would bury the rest.
std::vector<const PlainValue*> NotableValues(const Checkpoint& checkpoint);

// A value that both checkpoints have.
struct ChangedValue {
  PlainValue a;
  PlainValue b;
};
std::vector<ChangedValue> ChangedValues(const Checkpoint& a, const Checkpoint& b);
// "epoch 1 → 2, lr 0.1 → 0.05 and 3 more". Empty if there are none.
std::string DescribeChangedValues(std::span<const ChangedValue> values);

}  // namespace ckptscope
