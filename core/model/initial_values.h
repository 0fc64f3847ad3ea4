#pragma once

#include <cstdint>

#include "core/model/inventory.h"

namespace ckptscope {

// What a slot, a moving average or a counter holds before the first step.
struct InitialValue {
  enum class Basis : std::uint8_t {
    kKnown,
    kDefault,  // The optimizer's default. The program may differ, and no graph confirms it.
    kUnknown
  };

  double value = 0;  // The value of every element.
  Basis basis = Basis::kKnown;
};

// No single value is known for an item for which StartsAsItsWeight is true.
InitialValue InitialValueOf(const Inventory& inventory, size_t item);

// True for a moving average, Lookahead's slow weights, and the z of a schedule-free optimizer.
bool StartsAsItsWeight(const Meaning& meaning);

// Collects the initial values that had to be assumed, so that the user can be told.
class UnsureInitialValues {
 public:
  double Take(const Inventory& inventory, size_t item);
  std::vector<std::string> Notes() const;

 private:
  std::vector<std::string> defaults_;
  std::vector<std::string> unknown_;
};

}  // namespace ckptscope
