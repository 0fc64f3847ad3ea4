#pragma once

#include <optional>

#include "core/warmstart/plan/side.h"

namespace ckptscope {

// TF1's Adam counts its steps as powers of its betas, and Keras's as a number.
struct DerivedCounter {
  size_t origin = 0;            // The item of the source that it follows from.
  std::optional<double> value;  // None if it is that item's own.
};

// For a counter of the target that has no partner. It reads the source's counters.
std::optional<DerivedCounter> DeriveCounter(const Side& source, const Side& target, size_t item);

}  // namespace ckptscope
