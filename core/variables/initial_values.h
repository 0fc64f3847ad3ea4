#pragma once

#include "core/variables/inventory.h"

namespace ckptscope {

struct InitialValue {
  double value = 0;
  // It is an optimizer's default that a program may have changed, and no graph confirms it.
  bool is_assumed = false;
};

// What every element of a slot or a counter holds before the first step.
InitialValue InitialValueOf(const Inventory& inventory, size_t item);

}  // namespace ckptscope
