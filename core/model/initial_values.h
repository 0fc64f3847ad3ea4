#pragma once

#include <cstdint>

#include "core/model/inventory.h"

namespace ckptscope {

// What a slot, a moving average or a counter holds before the first step.
struct InitialValue {
  enum class Basis : std::uint8_t {
    kKnown,
    kDefault,  // An optimizer's default that a program may have changed, and no graph confirms.
    kUnknown
  };

  double value = 0;  // Of every element.
  Basis basis = Basis::kKnown;
};

// For one that StartsAsItsWeight, no single value is known.
InitialValue InitialValueOf(const Inventory& inventory, size_t item);

// A moving average, Lookahead's slow weights, or the z of a schedule-free optimizer.
bool StartsAsItsWeight(const Meaning& meaning);

// Gathers the initial values that could not be sure, to tell the user of them.
class UnsureInitialValues {
 public:
  double Take(const Inventory& inventory, size_t item);
  std::vector<std::string> Notes() const;

 private:
  std::vector<std::string> defaults_;
  std::vector<std::string> unknown_;
};

}  // namespace ckptscope
