#pragma once

#include <optional>

#include "core/warmstart/plan/side.h"

namespace ckptscope {

// TF1's Adam counts its steps as powers of its betas, Keras's as one number, and PyTorch's as a
// number for each weight.
struct DerivedCounter {
  size_t origin = 0;            // The source item that the counter is derived from.
  std::optional<double> value;  // Unset if the source item's value is copied unchanged.
};

// Derives a value for a target counter that has no partner, by reading the source's counters.
std::optional<DerivedCounter> DeriveCounter(const Side& source, const Side& target, size_t item);

}  // namespace ckptscope
