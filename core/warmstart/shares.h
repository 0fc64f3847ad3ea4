#pragma once

#include <cstdint>

#include "core/warmstart/plan/mapping.h"

namespace ckptscope {

// Element counts of the target's weights and moving statistics.
struct Shares {
  int64_t loaded = 0;
  int64_t in_conflict = 0;
  int64_t all = 0;
};

Shares SharesOf(const Mapping& mapping);

}  // namespace ckptscope
